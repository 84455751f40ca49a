from hypothesis import given
from hypothesis import strategies as st

from batteries.base.names import distinct_names


def test_only_shared_names_are_tagged_and_the_order_does_not_matter():
    names = {"3fa9c1": "Triage", "77b0e2": "triage ", "000000": "Other"}
    assert distinct_names(names) == {"3fa9c1": "Triage #3fa9", "77b0e2": "triage  #77b0", "000000": "Other"}
    assert distinct_names(dict(reversed(names.items()))) == distinct_names(names)


@given(st.dictionaries(st.sampled_from(["aaaa01", "aaaa02", "bbbb01"]), st.sampled_from(["x", "x #aaaa", "x #bbbb"])))
def test_no_two_texts_are_alike(names):
    assert len(set(distinct_names(names).values())) == len(names)
