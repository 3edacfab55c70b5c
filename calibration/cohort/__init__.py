"""What a programme may say about its cohort."""
