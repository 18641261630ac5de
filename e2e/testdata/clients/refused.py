"""Posts 20 MB with urllib, which reads nothing until it has sent all, and prints the refusal."""

import os
import urllib.error
import urllib.request

headers = {"Authorization": "Bearer " + os.environ["KEY"]}
try:
    urllib.request.urlopen(urllib.request.Request(os.environ["URL"], bytes(20_000_000), headers))
except urllib.error.HTTPError as refusal:
    print(refusal.code, refusal.read().decode())
