package indexdb

import (
	"errors"
	"sync"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite has no limit on the temporary files in which it sorts and groups. So users' queries run on a copy of its
// default file system, whose temporary files refuse to grow once a connection's hold maxTemporaryBytes.
//
// The driver is C translated to Go: a pointer is a uintptr to memory that Go does not manage, a function pointer is
// the word of a Go func value, and each connection calls with a *libc.TLS of its own.
const boundedVFS = "tatami-bounded"

type (
	openFunc  = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	writeFunc = func(tls *libc.TLS, file, data uintptr, length int32, offset int64) int32
	closeFunc = func(tls *libc.TLS, file uintptr) int32
)

// temporaryFile is one that is open.
type temporaryFile struct {
	owner          *libc.TLS
	size           int64
	methods, plain uintptr // ours, and those that they wrap
}

var (
	defaultVFS     uintptr
	temporaryMu    sync.Mutex
	temporaryFiles = map[uintptr]*temporaryFile{}
)

// reinterpret gives one word another type.
func reinterpret[To, From any](word From) To { return *(*To)(unsafe.Pointer(&word)) }

// copyOf returns a copy of a C struct, in C's memory.
func copyOf[T any](tls *libc.TLS, original uintptr) (uintptr, *T) {
	address := libc.Xmalloc(tls, libc.Tsize_t(unsafe.Sizeof(*new(T))))
	if address != 0 {
		*reinterpret[*T](address) = *reinterpret[*T](original)
	}
	return address, reinterpret[*T](address)
}

func registerBoundedVFS() error {
	tls := libc.NewTLS()
	defer tls.Close()
	defaultVFS = sqlite3.Xsqlite3_vfs_find(tls, 0)
	name, err := libc.CString(boundedVFS)
	address, vfs := copyOf[sqlite3.Tsqlite3_vfs](tls, defaultVFS)
	if err != nil || vfs == nil {
		return errors.New("out of memory")
	}
	vfs.FzName, vfs.FxOpen = name, reinterpret[uintptr, openFunc](openBounded)
	if sqlite3.Xsqlite3_vfs_register(tls, address, 0) != sqlite3.SQLITE_OK {
		return errors.New("SQLite refused a file system")
	}
	return nil
}

func openBounded(tls *libc.TLS, _, name, file uintptr, flags int32, outFlags uintptr) int32 {
	code := reinterpret[openFunc](reinterpret[*sqlite3.Tsqlite3_vfs](defaultVFS).FxOpen)(tls, defaultVFS, name, file, flags, outFlags)
	if code != sqlite3.SQLITE_OK || flags&sqlite3.SQLITE_OPEN_DELETEONCLOSE == 0 {
		return code
	}
	opened := reinterpret[*sqlite3.Tsqlite3_file](file)
	address, methods := copyOf[sqlite3.Tsqlite3_io_methods](tls, opened.FpMethods)
	if methods == nil {
		return sqlite3.SQLITE_NOMEM
	}
	methods.FiVersion = 1 // without memory mapping, for which a file is grown without being written
	methods.FxWrite, methods.FxClose = reinterpret[uintptr, writeFunc](writeBounded), reinterpret[uintptr, closeFunc](closeBounded)
	temporaryMu.Lock()
	defer temporaryMu.Unlock()
	temporaryFiles[file], opened.FpMethods = &temporaryFile{owner: tls, methods: address, plain: opened.FpMethods}, address
	return code
}

func writeBounded(tls *libc.TLS, file, data uintptr, length int32, offset int64) int32 {
	temporaryMu.Lock()
	f, total := temporaryFiles[file], int64(0)
	f.size = max(f.size, offset+int64(length))
	for _, other := range temporaryFiles {
		if other.owner == f.owner {
			total += other.size
		}
	}
	temporaryMu.Unlock()
	if total > maxTemporaryBytes {
		return sqlite3.SQLITE_FULL
	}
	return reinterpret[writeFunc](reinterpret[*sqlite3.Tsqlite3_io_methods](f.plain).FxWrite)(tls, file, data, length, offset)
}

func closeBounded(tls *libc.TLS, file uintptr) int32 {
	temporaryMu.Lock()
	f := temporaryFiles[file]
	delete(temporaryFiles, file)
	temporaryMu.Unlock()
	reinterpret[*sqlite3.Tsqlite3_file](file).FpMethods = f.plain
	libc.Xfree(tls, f.methods)
	return reinterpret[closeFunc](reinterpret[*sqlite3.Tsqlite3_io_methods](f.plain).FxClose)(tls, file)
}
