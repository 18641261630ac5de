import importlib
from pathlib import Path

for line in Path("trials.txt").read_text().splitlines():
    folder, *rest = line.split(",")
    secret, body, *fields = map(bytes.fromhex, rest)
    headers = {name.decode(): value.decode() for name, value in zip(fields[::2], fields[1::2], strict=True)}
    print(str(importlib.import_module(folder + ".verify").verify(secret.decode(), headers, body)).lower())
