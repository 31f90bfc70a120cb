package rpc

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics is one Server's registry, so that many can share a process.
type metrics struct {
	registry *prometheus.Registry
	handler  http.Handler
	known    map[string]bool
	calls    *prometheus.CounterVec
	duration prometheus.Histogram
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m := &metrics{registry: registry, handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
	if s.node == nil {
		return m
	}
	add := promauto.With(registry)
	m.known = s.methods()
	m.calls = add.NewCounterVec(prometheus.CounterOpts{
		Name: "tatami_rpc_calls_total", Help: "JSON-RPC calls received over HTTP, WebSocket and IPC.",
	}, []string{"method", "transport"})
	m.duration = add.NewHistogram(prometheus.HistogramOpts{
		Name: "tatami_rpc_http_duration_seconds", Help: "Time to answer a JSON-RPC request or batch over HTTP.",
		Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
	})
	gauge := func(name, help string, read func() int) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("tatami_block_number", "Height of the latest block.", func() int { return int(s.node.Head().Number()) })
	gauge("tatami_pool_pending", "Pooled transactions that can be mined.", func() int { return s.node.Info().Pending })
	gauge("tatami_pool_queued", "Pooled transactions that wait for an earlier nonce.", func() int { return s.node.Info().Queued })
	gauge("tatami_snapshots", "Snapshots that can be reverted to.", func() int { return s.node.Info().SnapshotCount })
	gauge("tatami_rpc_filters", "Open filters and subscriptions.", s.filters.count)
	add.NewCounterFunc(prometheus.CounterOpts{
		Name: "tatami_subscribers_dropped_total", Help: "Filters and subscriptions that were dropped for falling behind.",
	}, func() float64 { return float64(s.node.Info().SlowSubscribers) })
	return m
}

// observeCalls counts the calls in a message. Unknown methods share one label,
// so that a client cannot add series without end.
func (m *metrics) observeCalls(transport string, msg []byte) {
	calls := make([]struct{ Method string }, 1)
	if json.Unmarshal(msg, &calls[0]) != nil {
		_ = json.Unmarshal(msg, &calls) // what does not parse counts as unknown
	}
	for _, call := range calls {
		if !m.known[call.Method] {
			call.Method = "unknown"
		}
		m.calls.WithLabelValues(call.Method, transport).Inc()
	}
}

func (m *metrics) observeSince(start time.Time) { m.duration.Observe(time.Since(start).Seconds()) }
