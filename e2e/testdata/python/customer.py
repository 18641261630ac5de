"""A customer's calls, against a server whose queues the Go test has set up."""

import gzip
import io
import os
import pickle
import subprocess
import tracemalloc
import unittest
import zipfile
from pathlib import Path

import httpx

from ringback import APIError, JobError, Ringback, WaitTimeoutError


class Customer(unittest.TestCase):
    def setUp(self) -> None:
        self.ringback = Ringback()
        self.addCleanup(self.ringback.close)

    def test_every_kind_of_file_arrives_in_order(self) -> None:
        Path("path.txt").write_bytes(b"path ")
        Path("packed.gz").write_bytes(gzip.compress(b"gzip " * 100))
        partly_read = io.BytesIO(b"skipped rest ")
        partly_read.seek(8)
        with gzip.open("packed.gz") as packed, subprocess.Popen(["echo", "pipe"], stdout=subprocess.PIPE) as echo:
            files = ["path.txt", Path("path.txt"), b"bytes ", b"", partly_read, packed, echo.stdout]
            job = self.ringback.run(files, queue="merge")
        self.assertEqual(self.ringback.download(job), b"path path bytes rest " + b"gzip " * 100 + b"pipe\n")
        self.assertEqual([file["name"] for file in job["files"][:3]], ["path.txt", "path.txt", "file"])

    def test_options_and_names_arrive_as_given(self) -> None:
        name = 'Bär "請求"; 1.txt'
        job = self.ringback.submit({name: b"a"}, queue="idle", input="42", metadata={"å": None}, priority=-3)
        self.assertEqual((job["file_name"], job["input"], job["metadata"]), (name, "42", {"å": None}))
        self.assertEqual(job["priority"], -3)
        self.assertEqual(self.ringback.submit(queue="idle", input=[1])["input"], [1])

    def test_a_large_file_takes_little_memory(self) -> None:
        content = os.urandom(32 << 20)
        Path("large").write_bytes(content)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.ringback.save(self.ringback.run("large", queue="merge"), "large.copy")
        self.assertLess(tracemalloc.get_traced_memory()[1], 4 << 20)
        self.assertTrue(Path("large.copy").read_bytes() == content)

    def test_several_outputs(self) -> None:
        job = self.ringback.run(b"one\ntwo\n", queue="split")
        self.assertEqual(self.ringback.download(job, index=1), b"two\n")
        self.assertEqual(zipfile.ZipFile(io.BytesIO(self.ringback.download(job))).namelist(), ["aa", "ab"])
        paths = self.ringback.save_all(job["id"], "lines")
        self.assertEqual({str(path): path.read_text() for path in paths}, {"lines/aa": "one\n", "lines/ab": "two\n"})

    def test_a_failed_job_raises(self) -> None:
        with self.assertRaises(JobError) as raised:
            self.ringback.run(b"a", queue="broken")
        error = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((error.code, error.job["status"]), ("worker_failed", "failed"))
        with self.assertRaises(APIError):
            self.ringback.save(error.job, "nothing.txt")
        self.assertFalse(Path("nothing.txt").exists())

    def test_a_refusal_names_its_field(self) -> None:
        with self.assertRaises(APIError) as raised:
            self.ringback.submit(bytes(8 << 20), queue="missing")
        error = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((error.status, error.field), (422, "queue"))
        self.assertIn("missing", error.detail)

    def test_mistakes_are_found_before_any_request(self) -> None:
        self.assertRaises(FileNotFoundError, self.ringback.submit, "absent.pdf")
        self.assertRaises(TypeError, self.ringback.submit, io.StringIO("text"))
        self.assertRaises(ValueError, self.ringback.delete, "..")
        self.assertRaises(ValueError, self.ringback.save, "an-id", ".")
        self.assertRaises(ValueError, Ringback, key="")
        self.assertRaises(ValueError, Ringback, "no-scheme")

    def test_wait_follow_cancel_and_delete(self) -> None:
        with self.assertRaises(WaitTimeoutError) as raised:
            self.ringback.run(queue="idle", input="a\u2028b\u0085c", timeout=0.1)
        job = raised.exception.job
        changes = self.ringback.follow(job)
        self.assertEqual(next(changes)["status"], "queued")
        self.assertEqual(self.ringback.cancel(job)["status"], "canceled")
        self.assertEqual([(change["status"], change["input"]) for change in changes], [("canceled", job["input"])])
        self.assertEqual(self.ringback.wait(job["id"])["status"], "canceled")
        self.ringback.delete(job)
        self.ringback.delete(job)
        with self.assertRaises(APIError) as gone:
            self.ringback.job(job)
        self.assertEqual(gone.exception.status, 404)

    def test_rerun_and_an_own_idempotency_key(self) -> None:
        job = self.ringback.run(b"again", queue="merge", idempotency_key="order-1")
        self.assertEqual(self.ringback.run(b"again", queue="merge", idempotency_key="order-1")["id"], job["id"])
        second = self.ringback.wait(self.ringback.rerun(job))
        self.assertNotEqual(second["id"], job["id"])
        self.assertEqual(self.ringback.download(second), b"again")

    def test_lists_go_through_their_pages(self) -> None:
        ids = [self.ringback.submit(queue="listed")["id"] for _ in range(5)]
        self.assertEqual([job["id"] for job in self.ringback.jobs(queue="listed", limit=2, status=None)], ids[::-1])
        self.assertIn("merge", [queue["name"] for queue in self.ringback.queues()])

    def test_endpoints_and_publishing(self) -> None:
        endpoint = self.ringback.create_endpoint(url=os.environ["HOOK"], types=["invoice.*"], description="books")
        self.assertEqual([listed["id"] for listed in self.ringback.endpoints()], [endpoint["id"]])
        self.ringback.update_endpoint(endpoint["id"], description=None, paused=True)
        changed = self.ringback.endpoint(endpoint["id"])
        self.assertEqual((changed.get("description"), changed["paused"]), (None, True))
        with Ringback(key=os.environ["ADMIN_KEY"]) as admin:
            for _ in range(2):
                event = admin.publish(account="acme", type="invoice.paid", data={"n": 1}, idempotency_key="inv-1")
        self.assertEqual([listed["data"] for listed in self.ringback.events(type="invoice.paid")], [{"n": 1}])
        self.assertEqual([sent["endpoint"] for sent in self.ringback.deliveries(event=event["id"])], [endpoint["id"]])
        self.ringback.delete_endpoint(endpoint["id"])
        self.assertEqual(list(self.ringback.endpoints()), [])

    def test_a_token_submits_its_jobs_and_no_more(self) -> None:
        token = self.ringback.job_token(queue="merge", jobs=1, expires_in=60)
        with Ringback(key=token["token"]) as page:
            self.assertEqual(page.download(page.run(b"by token")), b"by token")
            self.assertRaises(APIError, page.submit, b"one too many")

    def test_links_need_no_key(self) -> None:
        links = self.ringback.links(self.ringback.run(b"shared", queue="merge"), expires_in=60)
        self.assertEqual(httpx.get(links["output_url"]).content, b"shared")
        self.assertEqual(httpx.get(links["outputs"][0]["url"]).content, b"shared")


unittest.main()
