package rpc

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tatami/tatami/internal/index"
)

// serveReady tells a load balancer whether the index has caught up with its chain. It gives no cause, since that could
// name the provider or the database: the process prints it.
func (s *Server) serveReady(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	status := "ready"
	if err := s.index.index.Ready(r.Context()); err != nil {
		if status = "failed"; errors.Is(err, index.ErrBehind) {
			status = "behind"
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	stats := s.index.index.Stats()
	_ = json.NewEncoder(w).Encode(struct { // a client that has left needs no answer
		Status      string `json:"status"`
		BlockNumber uint64 `json:"blockNumber"`
		ChainHead   uint64 `json:"chainHead"`
		Writer      bool   `json:"writer"`
	}{status, stats.Block.Number, stats.Head, stats.Leads})
}

func indexMetrics(x *index.Index) []prometheus.Collector {
	gauge := func(name, help string, read func(index.Stats) float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "tatami_index_" + name, Help: help}, func() float64 { return read(x.Stats()) })
	}
	flag := map[bool]float64{true: 1}
	return []prometheus.Collector{
		gauge("block_number", "The last block that the index has applied.", func(s index.Stats) float64 { return float64(s.Block.Number) }),
		gauge("chain_head", "The chain's height at the index's last commit.", func(s index.Stats) float64 { return float64(s.Head) }),
		gauge("logs", "The logs that the index holds.", func(s index.Stats) float64 { return float64(s.Logs) }),
		gauge("behind", "1 while the index is far behind its chain, or cannot reach it.", func(s index.Stats) float64 { return flag[s.Behind] }),
		gauge("writer", "1 in the process that writes the index.", func(s index.Stats) float64 { return flag[s.Leads] }),
		gauge("subscribers", "Open GraphQL subscriptions.", func(s index.Stats) float64 { return float64(s.Subscribers) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "tatami_index_failures_total", Help: "Failures of the chain or the database, after which the index tried again.",
		}, func() float64 { return float64(x.Stats().Failures) }),
	}
}
