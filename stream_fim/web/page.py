"""The dashboard's page. The server and a saved report differ only in the module `source`."""

import json
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

STATIC = Path(__file__).with_name("static")


def page(title: str, source: str, url_of: Callable[[Path], str], data: bytes = b"null") -> str:
    """`source` names the module that answers the views' queries, and `data` is JSON for it."""
    modules = {path.stem: path for path in sorted(STATIC.glob("views/*.js"))}
    modules["source"] = STATIC / "sources" / f"{source}.js"
    modules["echarts"] = STATIC / "echarts" / "echarts.esm.min.js"
    imports = json.dumps({"imports": {name: url_of(path) for name, path in modules.items()}})
    start = 'import "app";'
    hashes = " ".join(
        f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
        for script in (imports, start)
    )
    origin = "'self'" if source == "live" else "data:"
    return Template((STATIC / "index.html").read_text("utf-8")).substitute(
        policy=(
            f"default-src 'none'; script-src {origin} {hashes}; style-src {origin}; "
            f"img-src {origin}; connect-src {origin}; base-uri 'none'; form-action 'none'"
        ),
        title=escape(title),
        icon=url_of(STATIC / "icon.svg"),
        styles=url_of(STATIC / "styles.css"),
        imports=imports,
        start=start,
        # No product name can then close the script element that holds it.
        data=data.decode().replace("<", "\\u003c"),
    )
