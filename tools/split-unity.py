"""Filters a compile_commands.json, so that each source of a unity build has a command of its own."""

import json
import re
import sys
from pathlib import Path

commands = []
for entry in json.load(sys.stdin):
    unit = entry["file"]
    sources = re.findall(r'^#include "(.+)"', Path(unit).read_text(), re.MULTILINE) if "/Unity/" in unit else [unit]
    commands += [entry | {"file": source, "command": entry["command"].replace(unit, source)} for source in sources]
json.dump(commands, sys.stdout, indent=1)
