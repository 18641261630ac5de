package dashboard

// notice names what an action has done. Only the name travels in the address, so no link can put words on a page.
type notice string

var notices = map[notice]string{
	"replayed":         "The delivery is being sent again.",
	"endpoint-added":   "The endpoint was added. Send it a test event to see that it works.",
	"endpoint-saved":   "The endpoint was saved. Retries and replays use the new settings.",
	"endpoint-deleted": "The endpoint was deleted.",
	"paused":           "The endpoint is paused. Its deliveries wait until you resume it.",
	"resumed":          "The endpoint is receiving webhooks again.",
	"enabled":          "The endpoint is enabled. Recover to send it what it missed.",
	"tested":           "A test event was sent.",
	"rotated":          "The secret was rotated. Give the new one to your receiver.",
	"secret-unchanged": "That is the present secret, so nothing was changed.",
	"canceled":         "The job was canceled.",
	"jobs-canceled":    "The jobs were canceled, except any that had finished meanwhile.",
	"rerun":            "This is a new job, with the same files and input.",
	"account-saved":    "The account was saved.",
	"account-deleted":  "The account was deleted.",
	"revoked":          "The key was revoked, with its sign-ins and portal links.",
	"published":        "The event was published.",
	"forgotten":        "The message was deleted.",
	"signed-out":       "You are signed out.",
}
