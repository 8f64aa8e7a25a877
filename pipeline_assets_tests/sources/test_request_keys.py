"""Mistakes in the keys that make requests, and their JSON Schema."""

import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from pipeline_assets.project.errors import SourceError
from pipeline_assets.sources.json_schema import json_schema

GOOD = "start: http://127.0.0.1:9/PATH\neach: li\nfields: {id: b}\nkey: id\n"


@pytest.mark.parametrize(
    ("path", "more", "said"),
    [
        ("", "for_each: {store: [a]}", "5: for_each.store is not used"),
        ("{stor}", "for_each: {store: [a]}", "Did you mean `store`?"),
        ("{id}", "for_each: {id: [1]}", "second column"),
        ("{term}", "for_each: {term: []}", "is empty"),
        ("{term}", "for_each: {term: terms.csv}", "Write {file: terms.csv}"),
        ("{term}", "for_each: {term: {file: none.csv}}", "`none.csv` is in neither"),
        ("{page}", "for_each: {page: [1]}", "built-in placeholder"),
        ("", "follow: {link: {url: '/{idd}'}}", "5: follow.link: `{idd}` is no placeholder"),
        ("", "follow: {link: '/x/{id}'}", "write it as {url: '/x/{id}'}"),
        ("", "follow: {link: {url: '/{cursor}'}}", "add a `next`"),
        ("", "follow: {link: {submit: a, form: {q: '{q}'}}}", "`{q}` is no placeholder"),
        ("", "next: {submt: a}", "Did you mean `submit`?"),
        ("{page}", "next: {submit: a}", "Keep one"),
        ("{page}", "descend: a", "would page none of the lists"),
        ("{page}{offset}", "", "takes one of"),
        ("", "next: a\nrequests: a:b", "is beside `requests`"),
        ("", "requests: spider", "module:function"),
        ("", "auth: {bearer: a, basic: 'a:b'}", "Keep one"),
        ("", "auth: {api_key: {value: a}}", "exactly one of `header`"),
        ("", "auth: {oauth2: {token_url: 'http://127.0.0.1:9/', client_id: a}}", "`client_secret`"),
        ("", "auth: {bearer: a}\nfetch: {via: scrapeless}", "never sent to scrapeless"),
        ("", "for_each: {s: [a]}\nfetch: {via: scrapeless, cookies: {s: '{s}'}}", "never sent"),
    ],
)
def test_a_mistake_is_named_with_its_fix(folder, path, more, said):
    folder.add_source(GOOD.replace("PATH", path) + more)
    with pytest.raises(SourceError) as error:
        folder.source()
    assert said in str(error.value)


def test_the_json_schema_takes_each_key():
    keys = """
        for_each: {store: [a, 1], term: {file: terms.csv}}
        auth: {basic: "me:${PASSWORD}", api_key: {query: key, value: a}}
        next: {submit: a.next}
        descend: nav a
        follow:
          link: {url: "/{id}", json: {store: "{store}"}, headers: {Accept: a}}
          requests: spider:more
          follow: {link: {submit: button, form: {q: "{term}"}}}
    """
    source = YAML(typ="safe").load(GOOD) | YAML(typ="safe").load(keys)
    jsonschema.validate(source, schema := json.loads(json_schema()))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(source | {"next": {"submit": "a", "url": "b"}}, schema)
