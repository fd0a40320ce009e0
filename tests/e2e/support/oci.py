"""Writes images in the OCI layout, which skopeo reads as oci:FOLDER:TAG."""

import gzip
import hashlib
import io
import json
import platform
import tarfile

MEDIA = "application/vnd.oci.image"
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def digest_of(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def archive_of(files):
    """A tar archive of a mapping from name to bytes, or to the attributes of any other kind of entry."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            attributes = content if isinstance(content, dict) else {"content": content}
            entry, body = tarfile.TarInfo(name), attributes.get("content", b"")
            entry.size = len(body)
            for key in attributes.keys() - {"content"}:
                setattr(entry, key, attributes[key])
            archive.addfile(entry, io.BytesIO(body))
    return packed.getvalue()


class Layout:
    def __init__(self, folder):
        self.folder = folder
        (folder / "blobs/sha256").mkdir(parents=True, exist_ok=True)
        (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')

    def _add_blob(self, kind, content):
        digest = digest_of(content)
        (self.folder / "blobs" / digest.replace(":", "/")).write_bytes(content)
        return {"mediaType": f"{MEDIA}.{kind}", "digest": digest, "size": len(content)}

    def add_layer(self, archive):
        blob = self._add_blob("layer.v1.tar+gzip", gzip.compress(archive, 1, mtime=0))
        return {"blob": blob, "diff_id": digest_of(archive)}

    def add_image(self, tag, layers, architecture=ARCHITECTURE, **settings):
        """Gives the image's reference. `settings` are such as Env and WorkingDir."""
        config = {"architecture": architecture, "os": "linux", "config": settings}
        config["rootfs"] = {"type": "layers", "diff_ids": [layer["diff_id"] for layer in layers]}
        config["history"] = [{"created_by": f"layer {number}"} for number in range(len(layers))]
        manifest = {
            "schemaVersion": 2,
            "config": self._add_blob("config.v1+json", json.dumps(config).encode()),
            "layers": [layer["blob"] for layer in layers],
        }
        entry = self._add_blob("manifest.v1+json", json.dumps(manifest).encode())
        entry["annotations"] = {"org.opencontainers.image.ref.name": tag}
        index = self.folder / "index.json"
        listed = json.loads(index.read_text())["manifests"] if index.exists() else []
        others = [other for other in listed if other["annotations"] != entry["annotations"]]
        index.write_text(json.dumps({"schemaVersion": 2, "manifests": [*others, entry]}))
        return f"oci:{self.folder}:{tag}"
