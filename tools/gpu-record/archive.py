"""The one file that brings all recordings back."""

import io
import tarfile
from pathlib import Path

# A lent machine returns files of up to 16 MiB. The rest is kept for the cases' truth files and output.
RECORDINGS_LIMIT = 15 << 20


class Archive:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._files: dict[str, bytes] = {}

    def has_room_for(self, recordings: dict[str, bytes]) -> bool:
        kept = [data for name, data in self._files.items() if name.endswith(".gz")]
        return sum(map(len, [*kept, *recordings.values()])) <= RECORDINGS_LIMIT

    def add(self, folder: str, files: dict[str, bytes]) -> None:
        self._files |= {f"{folder}/{name}": data for name, data in files.items()}
        self.save()

    def save(self) -> None:
        """Replaces the file at once, so a run that is killed leaves a whole archive of its finished cases."""
        top = self._path.name.removesuffix(".tar.gz")
        draft = self._path.with_suffix(".draft")
        with tarfile.open(draft, "w:gz", compresslevel=6) as tar:
            for name, data in self._files.items():
                entry = tarfile.TarInfo(f"{top}/{name}")
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
        draft.replace(self._path)
