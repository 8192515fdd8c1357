"""The conditions on a record that the browser's table sends."""

import pytest

from focused.extract.records.row_query import RowQuery
from focused.search.query_parser import parse

RECORD = {"name": "Steel Kettle (2 l)", "made by": "Acme Ltd", "2024": -5, "sku": None}


@pytest.mark.parametrize(
    ("typed", "holds"),
    [
        ('name:~KETT name:~"kettle (2" url:~shop.test', True),
        ("name:~glass", False),
        ("-name:~glass", True),
        ("sku:~none", False),
        ('"made by":="acme ltd" "2024":<"-4" "2024":>=-5', True),
        ('"made by":=Acme', False),
    ],
)
def test_a_part_of_a_value_is_found_and_any_name_can_be_quoted(typed, holds):
    query = parse(typed)
    assert not query.wanted
    assert (
        RowQuery(tuple(query.filters.comparisons)).admits({"url": "http://shop.test/", "fields": {}}, RECORD) == holds
    )
