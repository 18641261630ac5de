"""A worker that counts a text's words. It needs the library in sdk/python.

RINGBACK_URL=http://127.0.0.1:8470 RINGBACK_KEY=$(ringback keys create --role worker) python3 worker.py
"""

from collections import Counter

from ringback import Task, TaskError, Worker


def count_words(task: Task) -> dict[str, int]:
    try:
        words = task.file.read_text("utf-8-sig").lower().split()
    except UnicodeDecodeError:
        raise TaskError("The file is not UTF-8 text.") from None
    task.progress("counting", 50)
    table = "".join(f"{count}\t{word}\n" for word, count in Counter(words).most_common())
    task.upload({".txt": table.encode()})
    task.units = len(words)
    return {"words": len(words)}


Worker(count_words).run()
