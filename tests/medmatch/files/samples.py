import csv
import io

import openpyxl

from medmatch.files import columns
from medmatch.files.cells import as_text
from medmatch.files.layout import Layout


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def texts_of(path, **layout):
    return [as_text(row.get("text"), row.where) for row in Layout(**layout).open(path, columns.TEXT)]


def in_both_forms(saved, rows):
    """Yield the paths of a CSV file and a workbook with these rows."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    yield saved("a.csv", text.getvalue())
    yield saved("a.xlsx", workbook(rows))
