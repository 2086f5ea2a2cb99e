"""Small package registries on the loopback, behind the proxy that a job takes to be its machine's way out."""

import base64
import datetime
import hashlib
import io
import json
import ssl
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

INDEX, FILES = "https://index.example.test", "https://files.example.test"  # as real ones do, it has two hosts


class Registry:
    """It answers for every host, in plain HTTP and in TLS, and never dials anything."""

    def __init__(self, folder):
        self.asked = []  # the host of each request
        self.pages = {"/": b"a page"} | _pip() | _npm() | _cargo() | _maven()
        self.certificate = _certificate(file := folder / "registry.pem")
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(file)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.environ = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{self._server.server_port}")
        self.environ["no_proxy"] = "127.0.0.1"

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with self.server.registry.tls.wrap_socket(self.connection.dup(), server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def do_GET(self):
        self.server.registry.asked.append(self.headers["host"])
        page = self.server.registry.pages.get(path := urlsplit(self.path).path)
        self.send_response(404 if page is None else 200)
        self.send_header("content-type", "text/html" if path.endswith("/") else "application/octet-stream")
        self.send_header("content-length", str(len(page or b"")))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(page or b"")

    def log_message(self, *_):
        pass


def _certificate(file):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=example.test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    unsigned = unsigned.add_extension(x509.SubjectAlternativeName([x509.DNSName("*.example.test")]), critical=False)
    pem = serialization.Encoding.PEM
    public = unsigned.sign(key, hashes.SHA256()).public_bytes(pem)
    file.write_bytes(public + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return public.decode()


def _tarball(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def _pip():
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("greeting.py", "WORD = 'hello'\n")
        archive.writestr("greeting-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n")
        archive.writestr("greeting-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("greeting-1.0.dist-info/RECORD", "")
    name = "greeting-1.0-py3-none-any.whl"
    return {"/simple/greeting/": f'<a href="{FILES}/{name}">{name}</a>'.encode(), f"/{name}": wheel.getvalue()}


def _npm():
    about = {"name": "greeting", "version": "1.0.0"}
    packed = _tarball({"package/package.json": json.dumps(about), "package/index.js": "module.exports = 'hello'"})
    integrity = f"sha512-{base64.b64encode(hashlib.sha512(packed).digest()).decode()}"
    version = about | {"dist": {"tarball": f"{FILES}/greeting.tgz", "integrity": integrity}}
    listing = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    return {"/npm/greeting": json.dumps(listing).encode(), "/greeting.tgz": packed}


def _cargo():
    manifest = '[package]\nname = "greeting"\nversion = "1.0.0"\n'
    source = 'pub const WORD: &str = "hello";'
    packed = _tarball({"greeting-1.0.0/Cargo.toml": manifest, "greeting-1.0.0/src/lib.rs": source})
    entry = {"name": "greeting", "vers": "1.0.0", "deps": [], "features": {}}
    return {
        "/cargo/config.json": json.dumps({"dl": FILES}).encode(),
        "/cargo/gr/ee/greeting": json.dumps(entry | {"cksum": hashlib.sha256(packed).hexdigest()}).encode(),
        "/greeting/1.0.0/download": packed,
    }


def _maven():
    names = "<groupId>test</groupId><artifactId>greeting</artifactId><version>1</version>"
    pom = f"<project><modelVersion>4.0.0</modelVersion>{names}<packaging>pom</packaging></project>".encode()
    path = "/maven/test/greeting/1/greeting-1.pom"
    return {path: pom, f"{path}.sha1": hashlib.sha1(pom).hexdigest().encode()}
