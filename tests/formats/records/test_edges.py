"""The first and last rows of a table: none becomes a record by mistake, and no record is lost without a word."""

import pytest

from batteries.base.errors import BadInput
from tests.formats.records.test_files import delimited, read, texts

TEXTS = [f"My {thing} has still not come" for thing in ("card", "parcel", "refund", "bill", "code", "letter")]
ROWS = [[text, team] for text, team in zip(TEXTS, ["billing", "shipping"] * 3, strict=True)]
TABLE = delimited([["text", "queue"], *ROWS])
LIST = "".join(f"{text}\n" for text in TEXTS)


@pytest.mark.parametrize(
    "footer",
    ["Total,", "TOTAL: 6", "Total tickets: 6,", "(6 rows)", "\nExported on 2 Jan 2026,", "Sum,\n\nPage 1 of 1", "---"],
)
def test_a_plain_footer_is_skipped_and_named(footer):
    assert texts(TABLE + footer) == TEXTS
    assert footer.split()[0].strip(",") in read(TABLE + footer).notes[0]
    assert len(texts(TABLE + footer, footer=0)) > len(TEXTS)


def test_the_footer_of_a_long_table_with_unlabelled_rows():
    rows = [[f"t{n}", f"Order {n} is late", "billing" * (n < 1490)] for n in range(1499)]
    assert len(texts(delimited([["id", "text", "queue"], *rows, ["", "Total", ""]]))) == 1499
    assert len(texts(delimited([["id", "text", "queue"], *rows]), footer=600)) == 899


@pytest.mark.parametrize(
    ("body", "footer", "rows"),
    [
        (TABLE, "Exportiert am 2.1.2026,", 1),
        (TABLE, "Total,6", 1),
        (TABLE, "Total tickets,6", 1),
        (TABLE, "Exported on Jan 2, 2026, by Ann", 1),
        (TABLE, "\nAll tickets,\nFor internal use,", 2),
        (TABLE, "Acme Ltd,\nTotal,", 2),
        (TABLE, "My order was cut o", 1),
        (LIST, "Exported on 2026-01-02", 1),
        (LIST, "Exported from Helpdesk", 1),
        (LIST, "Generated: 2 May", 1),
    ],
)
def test_a_doubtful_footer_is_asked_about(body, footer, rows):
    with pytest.raises(BadInput, match=f"could be a footer.*--footer {rows} "):
        read(body + footer)
    assert texts(body + footer, footer=rows) == TEXTS


@pytest.mark.parametrize(
    "last",
    [
        "Total rubbish and I want my money back,billing",
        "Count me out,billing",
        "This one has no label yet,",
        "Downloaded on Monday and it broke,billing",
        "Average service,billing",
        "Printed 2 labels that came out blank,billing",
    ],
)
def test_a_last_record_that_starts_like_a_footer_is_kept(last):
    assert len(texts(TABLE + last)) == len(TEXTS) + 1


@pytest.mark.parametrize(
    "last",
    ["Late box", "Total rubbish", "Downloaded 3 times with no luck", "Updated: still broken", "Updated from home"],
)
def test_records_that_await_their_labels_are_no_footer(last):
    assert texts(f"{TABLE}Lost card,\n{last},\n") == [*TEXTS, "Lost card", last]


@pytest.mark.parametrize("text", ["Where is my parcel please", "Lost card"])
def test_a_last_row_with_only_its_id_and_text_is_a_record(text):
    rows = [[n, f"Order {n}", "billing", "yes"] for n in range(200)]
    assert len(texts(delimited([["id", "text", "queue", "urgent"], *rows, [201, text, "", ""]]))) == 201


def test_a_header_of_sentences_is_known_by_the_column_of_times_under_it():
    rows = [[f"1/{day}/2026 9:30:00", text] for day, text in enumerate(TEXTS, 1)]
    found = read(delimited([["Timestamp", "What can we help you with?"], *rows]), state_columns=("2",))
    assert [record.state for record in found.records] == [{"What can we help you with?": text} for text in TEXTS]
    assert "as the header" in found.notes[0]


def test_short_headings_over_labels_that_recur():
    assert len(read(delimited([["Their words", "Assigned team"], *ROWS]), state_columns=("1",)).records) == len(ROWS)


def test_a_heading_of_several_words_over_one_column():
    assert len(read("Customer message\n" + LIST, "a.csv").records) == len(TEXTS)


@pytest.mark.parametrize(
    ("first", "rest", "name"),
    [
        ("Lost card,cards\n", "Late box,post\nNo code,login\n", ""),
        ("Unknown direct debit,debits\n", delimited(ROWS[:2]), ""),
        ("What went wrong?\n", LIST, "a.csv"),
        ("Open issues\n", LIST, "a.csv"),
        ("How can we help you?\n", LIST, ""),
        ("Please describe your problem\n", LIST, "a.txt"),
        ("What the customer wrote to us,Team\n", delimited(ROWS), ""),
        ("What the customer wrote to us,queue\n", delimited(ROWS[:2]), ""),
    ],
)
def test_a_header_that_reads_like_a_record_is_asked_about(first, rest, name):
    with pytest.raises(BadInput, match="--header or --no-header"):
        read(first + rest, name)
    with_header, without = (read(first + rest, name, header=each, state_columns=("1",)) for each in (True, False))
    assert len(with_header.records) == len(without.records) - 1 == rest.count("\n")


def test_a_title_without_a_header_is_asked_about():
    with pytest.raises(BadInput, match="“Week 3”, could be a title"):
        read(delimited([["Week 3", ""], *ROWS]))


@pytest.mark.parametrize("name", ["", "a.csv"])
def test_a_customers_question_is_a_record(name):
    assert texts("Can you find my parcel?\n" + LIST, name) == ["Can you find my parcel?", *TEXTS]
