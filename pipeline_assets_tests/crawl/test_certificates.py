"""Which roots are trusted, and what is said of a certificate that is not."""

import shutil
import ssl
import subprocess

import certifi
import pytest

from pipeline_assets_tests.crawl.test_transport import exchange, secured
from pipeline_assets_tests.support.shop import SOURCE


@pytest.fixture
def issue(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")

    def issued(name, issuer=None, address="127.0.0.1"):
        path = tmp_path / f"{name}.pem"
        signer = ["-CA", issuer, "-CAkey", issuer.with_suffix(".key")] if issuer else []
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}",
             "-addext", f"subjectAltName=IP:{address}", *signer,
             "-keyout", path.with_suffix(".key"), "-out", path],
            check=True, capture_output=True,
        )  # fmt: skip
        return path

    return issued


def test_certifi_stands_in_where_python_has_no_roots(site, issue, monkeypatch):
    root = issue("root")
    paths = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr(certifi, "where", lambda: str(root))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    site.pages = {"/": "here"}
    assert exchange(secured(site, issue("shop", root)) + "/")[0].body == b"here"


def test_a_missing_intermediate_is_named_and_its_fix_works(folder, site, issue, monkeypatch):
    root = issue("root")
    intermediate = issue("intermediate", root)
    monkeypatch.setenv("SSL_CERT_FILE", str(root))
    url = secured(site, issue("shop", intermediate))
    folder.add_source(SOURCE.format(url=url))
    message = folder.cli("try", "shop", expect=1).err
    assert "omits its intermediate certificate" in message and "`each`" not in message
    root.write_text(root.read_text() + intermediate.read_text())
    assert exchange(f"{url}/")[0].status == 404


def test_another_hosts_certificate_is_named(site, issue, monkeypatch):
    root = issue("root")
    monkeypatch.setenv("SSL_CERT_FILE", str(root))
    url = secured(site, issue("shop", root, "127.0.0.2"))
    assert "it is for another host" in exchange(f"{url}/")[0]
