"""A paper as LaTeX, and its references as BibTeX."""

from collections.abc import Iterator, Mapping, Sequence

from pylatexenc.latexencode import unicode_to_latex

from calibrant.paper.document import CITATION, Block, PaperFigure, PaperTable, Work

_OPENING = r"""% Compile with pdflatex, bibtex, and pdflatex twice more.
\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\usepackage[margin=1in]{geometry}
\usepackage{lmodern,microtype,booktabs,longtable,array,graphicx,float}
\usepackage[round]{natbib}
\usepackage[labelfont=bf,textfont=it,labelsep=newline,singlelinecheck=false]{caption}
\setlength{\emergencystretch}{3em}
\setlength{\LTleft}{0pt}
\begin{document}"""
_CLOSING = "\\bibliographystyle{apalike}\n\\bibliography{references}\n\\end{document}\n"
#: A column with a longer cell wraps.
LONGEST_CELL = 19


def figure_file(number: int) -> str:
    return f"figure-{number}.pdf"


def latex_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join([_OPENING, *map(_block, blocks), _CLOSING])


def bibtex_text(works: Mapping[str, Work]) -> str:
    def fields(work: Work) -> Iterator[str]:
        for name, value in work.items():
            is_whole = name == "title" or (name == "author" and "," not in value)
            yield f"  {name} = {{{'{' * is_whole}{_escaped(value)}{'}' * is_whole}}},\n" * (name != "entry")

    return "\n".join(f"@{work['entry']}{{{key},\n{''.join(fields(work))}}}\n" for key, work in works.items())


def _block(block: Block) -> str:
    content = block.content
    if isinstance(content, PaperTable):
        return "\n".join(_table(content))
    if isinstance(content, PaperFigure):
        return (
            f"\\begin{{figure}}[H]\n\\caption{{{_escaped(content.title)}}}\n"
            f"\\includegraphics[width=\\linewidth,height=0.8\\textheight,keepaspectratio]{{{figure_file(block.number)}}}\n\n"
            f"{_note(content.chart.caption)}\n\\end{{figure}}"
        )
    if block.level:
        return f"\\{'sub' * (block.level - 1)}section*{{{_escaped(content)}}}"
    return "".join(
        f"\\citep{{{text}}}" if at % 2 else _escaped(text) for at, text in enumerate(CITATION.split(content))
    )


def _table(table: PaperTable) -> Iterator[str]:
    columns = zip(table.headings, *table.rows, strict=True)
    kinds = (
        r">{\raggedright\arraybackslash}p{0.19\linewidth}" if max(map(len, c)) > LONGEST_CELL else "l"
        for c in columns
    )
    head = f"\\toprule\n{_row(table.headings)}\n\\midrule"
    yield f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n\\begin{{longtable}}{{{''.join(kinds)}}}"
    yield f"\\caption{{{_escaped(table.title)}}} \\\\\n{head}\n\\endfirsthead\n{head}\n\\endhead"
    yield from map(_row, table.rows)
    yield f"\\bottomrule\n\\end{{longtable}}}}\n\\vspace{{-1ex}}{_note(table.note)}"


def _row(cells: Sequence[str]) -> str:
    # The empty group keeps a row that opens with [ or * from being read as an option of the last.
    return "{}" + " & ".join(map(_escaped, cells)) + r" \\"


def _note(text: str) -> str:
    return f"\\noindent{{\\footnotesize\\textit{{Note.}} {_escaped(text)}\\par}}"


def _escaped(text: str) -> str:
    return str(unicode_to_latex(text, unknown_char_policy="keep", unknown_char_warning=False))
