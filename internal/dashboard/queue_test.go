package dashboard_test

import "testing"

func TestACustomerSeesWhatItsQueuesTake(t *testing.T) {
	t.Parallel()
	s, _, v := startWithQueues(t, `{"queues":["pages","scan"]}`)
	v.get("/queues").want(200,
		"<i id=injected>Page images</i>", "Files in a job1 to 30", "Accepted typesapplication/pdf", "Stepsocr, then text",
		"first integer, at least 1 Required The first page.", `format "png", "jpeg" "png"`, "note string or null", `"other": true`,
	).without("<h2>default", "<h2>ocr")
	s.Do("PUT /v1/accounts/acme", `{"queues":[]}`).Want(200)
	v.get("/queues").want(200, "No queues")
}

func TestTheOverviewCountsAPipelinesJobOnce(t *testing.T) {
	t.Parallel()
	s, acme, _ := startWithQueues(t, `{}`)
	acme.Submit(`{"queue":"scan"}`)
	signIn(t, s, s.Key).get("/overview").want(200, "Jobs in line1 ", "ocr 1 0 None", "scan Counted in its steps: ocr, text")
}
