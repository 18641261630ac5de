import importlib

for line in open("trials.txt"):
    folder, *rest = line.rstrip("\n").split(",")
    secret, body, *fields = map(bytes.fromhex, rest)
    headers = {name.decode(): value.decode() for name, value in zip(fields[::2], fields[1::2])}
    print(str(importlib.import_module(folder + ".verify").verify(secret.decode(), headers, body)).lower())
