"""`calibrant study`: its subcommands, in the order that a study takes them."""

import typer

from calibrant.commands import study_codes, study_setup

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Run a coding study, from transcripts to a frozen reference set.",
)
app.command("status")(study_setup.status)
app.command("plan")(study_setup.plan)
app.command("sample")(study_setup.sample)
app.command("gold")(study_setup.gold)
app.command("assign")(study_setup.assign)
app.command("packets")(study_setup.packets)
app.command("import")(study_codes.import_)
app.command("qualify")(study_codes.qualify)
app.command("drift")(study_codes.drift)
app.command("codebook")(study_setup.codebook)
app.command("adjudicate")(study_codes.adjudicate)
app.command("resolve")(study_codes.resolve)
app.command("freeze")(study_codes.freeze)
app.command("history")(study_codes.history)
