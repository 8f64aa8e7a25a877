"""A page's markup without anything that runs, loads or leads elsewhere."""

from turbohtml.clean import OnDisallowed, Policy, sanitize

_TAGS = """
    a abbr address article aside b bdi bdo big blockquote br button caption center cite code col
    colgroup data dd del details dfn div dl dt em fieldset figcaption figure font footer h1 h2 h3
    h4 h5 h6 header hgroup hr i img input ins kbd label legend li main mark menu meter nav ol
    optgroup option output p pre progress q rp rt ruby s samp section select small span strike
    strong style sub summary sup table tbody td textarea tfoot th thead time tr tt u ul var wbr
"""
_ATTRIBUTES = """
    align alt checked class color colspan dir disabled height hidden id label lang max open
    placeholder rowspan selected size span start style title type value width
"""
# Enough to keep what is hidden or struck out so. None can place a thing over another.
_CSS = """
    align-items background-color border border-bottom border-collapse border-radius border-top
    clear color direction display flex flex-direction flex-wrap float font-family font-size
    font-style font-weight gap grid-template-columns justify-content line-height list-style-type
    max-width padding text-align text-decoration text-decoration-line text-transform
    vertical-align visibility white-space width
"""
_POLICY = Policy(
    tags=frozenset(_TAGS.split()),
    attributes={"*": frozenset(_ATTRIBUTES.split()), "img": frozenset({"src"})},
    attribute_prefixes=frozenset({"aria-"}),
    css_properties=frozenset(_CSS.split()),
    url_schemes=frozenset({"data"}),
    allow_relative_urls=False,
    custom_element_check=lambda tag: True,
    on_disallowed_tag=OnDisallowed.STRIP,
    remove_with_content=frozenset({"script", "title", "iframe", "noembed", "noframes"}),
)


def inert_markup(html: str) -> str:
    return sanitize(html, _POLICY)
