"""Archives of given members. A member is a name, or the archive's own record of one."""

import io
import tarfile
import zipfile


def as_zip(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return buffer.getvalue()


def as_tar(files, compression="gz"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for member, content in files.items():
            entry = tarfile.TarInfo(member) if isinstance(member, str) else member
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()
