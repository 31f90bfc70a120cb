package format

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/big"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/jsonfile"
)

func unpack(data []byte, limit int64) (jsonfile.Source, error) {
	return Unpack(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), limit)
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func TestUnpackLimit(t *testing.T) {
	const limit = 1 << 20
	source, err := unpack(gzipped(make([]byte, limit)), limit)
	if err != nil {
		t.Fatal(err)
	}
	if size, err := io.Copy(io.Discard, source()); size != limit || err != nil {
		t.Errorf("at the limit: %d bytes, %v", size, err)
	}
	if _, err := unpack(gzipped(make([]byte, limit+1)), limit); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("past the limit: %v", err)
	}
}

// emptyChain is a state file whose blocks have their heights as their times.
func emptyChain(t testing.TB, height uint64) []byte {
	s := State{Height: height, Blocks: func(visit func(Block) error) error {
		err := visit(Block{Body: &Body{Header: &types.Header{Number: new(big.Int)}}})
		for number := uint64(1); number <= height && err == nil; number++ {
			err = visit(Block{Hash: common.Hash{1}, Time: number})
		}
		return err
	}}
	var file bytes.Buffer
	if err := s.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestBlocksComeInOrderAndARefusalNamesTheirPiece(t *testing.T) {
	const height = 4000 // three pieces
	text := emptyChain(t, height)
	file, err := ReadState(func() io.Reader { return bytes.NewReader(text) })
	if err != nil {
		t.Fatal(err)
	}
	var next uint64
	err = file.Blocks(func(b Block) error {
		if b.Time != next {
			t.Fatalf("block %d came in place of block %d", b.Time, next)
		}
		if next++; b.Time == height {
			return errors.New("no")
		}
		return nil
	})
	if want := "line 7: chain.2: no"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestFileThatChangesWhileItLoadsIsRefused(t *testing.T) {
	text := emptyChain(t, 5)
	file, err := ReadState(func() io.Reader { return bytes.NewReader(text) })
	if err != nil {
		t.Fatal(err)
	}
	text = bytes.Replace(text, []byte("AAAAAAAA"), []byte("AAAABAAA"), 1)
	if err := file.Blocks(func(Block) error { return nil }); !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
}

func TestEditedFileOfVersion1IsRefused(t *testing.T) {
	text, err := os.ReadFile("../../../testdata/formats/v1/state/state.json")
	if err != nil {
		t.Fatal(err)
	}
	text = bytes.Replace(text, []byte(`"balance":"0x2a"`), []byte(`"balance":"0x2b"`), 1)
	if _, err := ReadState(func() io.Reader { return bytes.NewReader(text) }); !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
}

// FuzzReadState checks that every refusal of a file's text names a line.
func FuzzReadState(f *testing.F) {
	text := emptyChain(f, 2)
	f.Add(text)
	f.Add(gzipped(text))
	f.Add([]byte("\"0x" + common.Bytes2Hex(gzipped(text)) + "\"\n"))
	f.Add([]byte(`{"chain":"wA==","tatami":1}`))
	hasLine := regexp.MustCompile(`^line [1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, data []byte) {
		source, err := unpack(data, 1<<20)
		if err != nil {
			return
		}
		file, err := ReadState(source)
		if file != nil {
			err = file.Blocks(func(Block) error { return nil })
		}
		if err != nil && !errors.Is(err, ErrNewer) && !hasLine.MatchString(err.Error()) {
			t.Fatal(err)
		}
	})
}
