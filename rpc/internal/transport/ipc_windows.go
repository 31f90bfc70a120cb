package transport

import (
	"net"

	"github.com/Microsoft/go-winio"
)

// ListenIPC opens a named pipe, such as \\.\pipe\tatami.ipc.
func ListenIPC(path string) (net.Listener, error) { return winio.ListenPipe(path, nil) }
