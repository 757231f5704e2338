package doctor_test

import (
	"testing"
	"time"

	"headcount/infra/headcount/doctor"
	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
	"headcount/shared/poll/outboxtable"
)

func TestAnEventThatWaitsTooLongFailsTheWebhook(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Settings["HEADCOUNT_WEBHOOK_URL"] = "http://127.0.0.1:1/hook"
	expect(t, examine(s), "settings", doctor.Fail, "HEADCOUNT_WEBHOOK_SECRET must be whsec_")

	s.Settings["HEADCOUNT_WEBHOOK_SECRET"] = "whsec_0123456789abcdef0123456789abcdef"
	testbed.Must(t, s.Apps[0].Table.Transact(t.Context(), outboxtable.Put("fresh", time.Now(), []byte("{}"))))
	expect(t, examine(s), "webhook", doctor.OK, "await the webhook: 1.")

	late := time.Now().Add(-doctor.MaxEventWait - time.Second)
	testbed.Must(t, s.Apps[0].Table.Transact(t.Context(), outboxtable.Put("late", late, []byte("{}"))))
	expect(t, examine(s), "webhook", doctor.Fail, "await the webhook: 2.", "webhook tries failed")
}

func TestAnEventThatWasGivenUpIsPointedOut(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t, testbed.Settings{
		"HEADCOUNT_WEBHOOK_URL":    "http://" + testbed.FreeAddress(t),
		"HEADCOUNT_WEBHOOK_SECRET": "whsec_0123456789abcdef0123456789abcdef",
	})
	old := outboxtable.Put("old", time.Now().AddDate(0, 0, -4), []byte("{}"))
	testbed.Must(t, s.Apps[0].Table.Transact(t.Context(), old))
	job, err := notify.Open(s.Host())
	testbed.Must(t, err)
	testbed.Must(t, job.Drain(t.Context()))
	expect(t, examine(s), "webhook", doctor.Warn, "Given up and kept: 1.", "headcount events list")
}
