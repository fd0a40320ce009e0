"""A package index on loopback that serves the package `greet` to pip, uv, npm, pnpm, cargo and Go."""

import base64
import hashlib
import io
import json
import select
import socket
import ssl
import subprocess
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler

from support.loopback import LoopbackServer


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def self_signed(folder):
    """A server's TLS context for 127.0.0.1, and the file that a client must trust."""

    def openssl(name, *more):
        common = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        files = ("-keyout", f"{name}.key", "-out", f"{name}.pem")
        subprocess.run(["openssl", *common.split(), *files, *more], cwd=folder, check=True, capture_output=True)

    openssl("authority")
    extensions = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    openssl("server", "-CA", "authority.pem", "-CAkey", "authority.key", *extensions)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.pem", folder / "server.key")
    return tls, folder / "authority.pem"


class IndexHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        index = self.server.owner
        index.requests.append(self.path)
        status, headers, body = 404, {}, b""
        if index.login and self.headers["Authorization"] != index.login:
            status = 401
        elif self.path in index.redirects:
            status, headers = 302, {"Location": index.redirects[self.path]}
        elif self.path in index.files:
            status, body = 200, index.files[self.path]
            body = body() if callable(body) else body
            body = body.encode() if isinstance(body, str) else body
            headers = {"Content-Type": "text/html" if self.path.endswith("/") else "application/json"}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


class PackageIndex(LoopbackServer):
    """With `login`, it wants that Authorization header. A value of `files` may be a function."""

    def __init__(self, tls=None, login=None):
        super().__init__(IndexHandler, tls)
        self.login, self.requests, self.redirects, self.files = login, [], {}, {}
        self.allowed = ("--allow-host", self.address)
        self.add_wheel("greet", {"greet.py": "def hello():\n    return 'hello'\n"})
        self.add_npm_package("greet", {"index.js": "exports.hello = () => 'hello';\n"})
        self.add_crate()
        self.add_go_module()

    def add_wheel(self, name, files):
        info = f"{name}-1.0.dist-info"
        files = files | {
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        wheel = f"{name}-1.0-py3-none-any.whl"
        self.files[f"/python/files/{wheel}"] = zipped(files)
        self.files[f"/python/simple/{name}/"] = f'<!DOCTYPE html><a href="../../files/{wheel}">{wheel}</a>'

    def add_npm_package(self, name, files):
        manifest = {"name": name, "version": "1.0.0"}
        files = {"package.json": json.dumps(manifest)} | files
        path = f"/npm/{name}/-/{name}-1.0.0.tgz"
        self.files[path] = tarred({f"package/{file}": text for file, text in files.items()})
        digest = base64.b64encode(hashlib.sha512(self.files[path]).digest()).decode()
        version = manifest | {"dist": {"tarball": self.url + path, "integrity": f"sha512-{digest}"}}
        listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        self.files[f"/npm/{name}"] = json.dumps(listing)

    def add_crate(self):
        crate = tarred(
            {
                "greet-1.0.0/Cargo.toml": '[package]\nname = "greet"\nversion = "1.0.0"\nedition = "2021"\n',
                "greet-1.0.0/src/lib.rs": 'pub fn hello() -> &\'static str { "hello" }\n',
            }
        )
        row = {"name": "greet", "vers": "1.0.0", "deps": [], "features": {}, "yanked": False}
        self.files["/cargo/config.json"] = json.dumps({"dl": f"{self.url}/crates"})
        self.files["/cargo/gr/ee/greet"] = json.dumps(row | {"cksum": hashlib.sha256(crate).hexdigest()})
        self.files["/crates/greet/1.0.0/download"] = crate

    def add_go_module(self):
        module = {
            "go.mod": "module example.test/greet\n",
            "greet.go": 'package greet\n\nfunc Hello() string { return "hello" }\n',
        }
        place = "/go/example.test/greet/@v"
        self.files[f"{place}/list"] = "v1.0.0\n"
        self.files[f"{place}/v1.0.0.info"] = '{"Version": "v1.0.0"}'
        self.files[f"{place}/v1.0.0.mod"] = module["go.mod"]
        self.files[f"{place}/v1.0.0.zip"] = zipped({f"example.test/greet@v1.0.0/{k}": v for k, v in module.items()})


class ProxyHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        proxy = self.server.owner
        proxy.requests.append((self.path, self.headers["Proxy-Authorization"]))
        with socket.create_connection(("127.0.0.1", proxy.target.port)) as server:
            self.send_response(200)
            self.end_headers()
            other = {self.connection: server, server: self.connection}
            while data := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[source].sendall(data)


class TunnellingProxy(LoopbackServer):
    """A user's own proxy. Every tunnel leads to `target`."""

    def __init__(self, target):
        super().__init__(ProxyHandler)
        self.target, self.requests = target, []


class Unreached:
    """A listener that no connection should come to."""

    def __enter__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.port = self.socket.getsockname()[1]
        return self

    def __exit__(self, *_):
        self.socket.close()

    @property
    def was_reached(self):
        return bool(select.select([self.socket], [], [], 0)[0])


def install(command):
    """A step that installs, and prints the result."""
    return f"print(install({command!r}))"


PYTHON_PROJECT = {
    "requirements.txt": "",
    "door.py": "def welcome():\n    return ''\n",
    "test_door.py": (
        "import unittest\nfrom door import welcome\n\n\nclass Door(unittest.TestCase):\n"
        "    def test_welcome(self):\n        self.assertEqual(welcome(), 'hello')\n"
    ),
}
USE_GREET = "write_file('door.py', 'import greet\\n\\nwelcome = greet.hello\\n')"
REQUIRE_GREET = "write_file('requirements.txt', 'greet==1.0\\n')"
PIP_INSTALL = install("python3 -m pip install --retries 0 -r requirements.txt")
ADD_GREET = f"{REQUIRE_GREET}\n{PIP_INSTALL}\n{USE_GREET}"


def for_pip(index):
    return {"PIP_INDEX_URL": f"{index.url}/python/simple"}
