from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from pipeline_assets.extract.document import Document
from pipeline_assets.extract.selectors import (
    Scope,
    compile_each,
    compile_fast_path,
    compile_selectors,
    first_matches,
)
from pipeline_assets.sources.selector_spec import Selector

CLASSES = st.lists(st.sampled_from(["a", "A", "b", "a-b", " ", "\t", "\n", "\xa0", "\f"])).map(
    "".join
)
TAGS = st.lists(st.tuples(st.sampled_from(["i", "B", "p"]), CLASSES, st.booleans()), max_size=4)


@given(TAGS, CLASSES, st.sampled_from([".a", "i.a", "b.a-b", "li.A"]))
def test_a_match_from_the_index_is_the_only_one_that_css_finds(tags, on_row, css):
    inner = "".join(f'<{t} class="{c}">x<!-- c -->{f"</{t}>" * closed}' for t, c, closed in tags)
    body = f'<ul><li class="{on_row}">{inner}</li></ul>'.encode()
    page = Scope(Document(body, "text/html; charset=utf-8", "http://a/", datetime.now(UTC)), {})
    selectors = [Selector.model_validate({"css": css})]
    for row in compile_each([Selector.model_validate({"css": "li"})])(page):
        if (match := compile_fast_path(selectors, False)(row)) is not None:
            assert first_matches(compile_selectors(selectors), row) == [match]
