from pipeline_assets.parse.parents import PARENT, Parents


def test_the_lowest_url_gives_the_values_and_lists_are_joined():
    parents = Parents(["tags", "deeper"])
    for url, tags in [("b", [1, 2]), ("c", [2, 3]), ("a", [4, 1]), ("a", [5])]:
        parents.add("page", {PARENT: url, "tags": tags, "first": tags[0]})
    assert parents.get("page") == {PARENT: "a", "tags": [4, 1, 2, 3, 5], "first": 4}
    assert parents.get("other") is None


def test_each_item_is_handled_once_however_many_rows_link_to_a_page():
    hashed = []

    class Tag(int):
        def __hash__(self):
            hashed.append(self)
            return int(self)

    parents = Parents(["tags"])
    for number in range(2000):
        parents.add("page", {PARENT: "list", "tags": [Tag(number)]})
    assert parents.get("page")["tags"] == parents.get("page")["tags"] == list(range(2000))
    assert len(hashed) == 2000
