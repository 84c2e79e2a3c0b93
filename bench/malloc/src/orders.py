"""Turns batches of orders into compressed XML and back. Usage: orders.py FILE THREADS"""

import hashlib
import json
import re
import sys
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

BATCH = 250


def summarise(lines: list[str]) -> tuple[str, Counter[str]]:
    root = ElementTree.Element("orders")
    for order in sorted(map(json.loads, lines), key=lambda order: order["customer"]):
        element = ElementTree.SubElement(root, "order", customer=order["customer"], item=order["item"]["name"])
        element.text = re.sub(r"\bka(\w+)", r"<\1>", order["note"])
    packed = zlib.compress(ElementTree.tostring(root))
    text = " ".join(ElementTree.fromstring(zlib.decompress(packed)).itertext())
    return hashlib.sha256(packed).hexdigest(), Counter(text.split())


def main(path: str, threads: int) -> None:
    lines = Path(path).read_text().splitlines()
    batches = [lines[start : start + BATCH] for start in range(0, len(lines), BATCH)]
    total: Counter[str] = Counter()
    for digest, words in (ThreadPoolExecutor(threads).map if threads else map)(summarise, batches):
        print(digest)
        total.update(words)
    print(total.most_common(20))


main(sys.argv[1], int(sys.argv[2]))
