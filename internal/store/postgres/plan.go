package postgres

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

func applying(settings string) func(context.Context, *pgx.Conn) error {
	return func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SELECT "+settings)
		return err
	}
}

// A plan that was made for a small table may use any index, so none is kept for long.
// Readers plan each query that is not hot. The writer's go by key whatever their values, and are kept for plansKept.
func planning(mode string) string { return ", set_config('plan_cache_mode', '" + mode + "', false)" }

const plansKept = time.Second / 2

// byIndex has the planner go by index and row by row, as every query here is meant to.
// A table can grow a thousandfold before it is analysed, and a plan made for it empty would scan it.
func byIndex(local string) string {
	var settings []string
	for _, name := range []string{"enable_seqscan", "enable_bitmapscan", "enable_hashjoin", "enable_mergejoin", "jit"} {
		settings = append(settings, "set_config('"+name+"', 'off', "+local+")")
	}
	return strings.Join(settings, ", ")
}
