package ledger

import (
	"fmt"
	"hash/crc32"
	"io"

	"github.com/somrpm/somrpm/internal/fault"
)

// A checksummer takes the size and CRC-32 of what is written to it.
type checksummer struct {
	size int64
	crc  uint32
}

func (c *checksummer) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	c.crc = crc32.Update(c.crc, crc32.IEEETable, p)
	return len(p), nil
}

func (c *checksummer) String() string { return fmt.Sprintf("%d-%08x", c.size, c.crc) }

func checksumOf(path string) (string, error) {
	f, _, err := fault.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var sum checksummer
	_, err = io.Copy(&sum, f)
	return sum.String(), err
}
