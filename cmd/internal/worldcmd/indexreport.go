package worldcmd

import (
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
)

// progressPause is the least time between two lines of progress, while the index is catching up.
const progressPause = time.Second

// indexReport prints what an index does.
type indexReport struct {
	conn   *connect.Conn
	world  common.Address
	from   uint64
	shared bool          // other processes may use the database
	ready  chan struct{} // closed once the banner is out

	// The index makes one call of progress at a time.
	shown   *indexdb.Status
	shownAt time.Time
}

func (r *indexReport) progress(s index.Progress) {
	<-r.ready
	app, done := r.conn.CLI.App, s.Block.Number >= s.Head
	wasDone := r.shown != nil && r.shown.Block.Number >= r.shown.Head
	switch {
	case s.Rewound:
		fmt.Fprintf(app.Writer, "The chain has changed: back to block %d\n", s.Block.Number)
	case done && wasDone && s.Logs == r.shown.Logs, !done && time.Since(r.shownAt) < progressPause:
		return
	default:
		fmt.Fprintf(app.Writer, "Block %d of %d, %d logs\n", s.Block.Number, max(s.Head, s.Block.Number), s.Logs)
		if done && s.Logs == 0 {
			fmt.Fprintf(app.ErrWriter, "Warning: no world has been spawned at %s since block %d. Check --world and --from-block.\n", r.world, r.from)
		}
	}
	r.shown, r.shownAt = &s.Status, time.Now()
}

func (r *indexReport) role(leads bool) {
	switch <-r.ready; {
	case !r.shared:
	case leads:
		fmt.Fprintln(r.conn.CLI.App.Writer, "This process writes the index")
	default:
		fmt.Fprintln(r.conn.CLI.App.Writer, "Another process writes the index; this one serves it")
	}
}

func (r *indexReport) failure(err error) {
	<-r.ready
	fmt.Fprintf(r.conn.CLI.App.ErrWriter, "Warning: %s; trying again\n", display.Printable(fmt.Sprintf("%.500s", r.conn.Endpoint.Redact(err))))
}
