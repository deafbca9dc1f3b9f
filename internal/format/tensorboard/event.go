package tensorboard

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"strings"
	"time"
)

// A message is a protocol buffer. Its methods append a field, by its number in
// TensorBoard's event.proto, summary.proto and tensor.proto.
type message []byte

func (m message) key(field, wireType uint64) message {
	return binary.AppendUvarint(m, field<<3|wireType)
}

func (m message) whole(field, n uint64) message { return binary.AppendUvarint(m.key(field, 0), n) }

func (m message) double(field uint64, x float64) message {
	return binary.LittleEndian.AppendUint64(m.key(field, 1), math.Float64bits(x))
}

func (m message) float(field uint64, x float32) message {
	return binary.LittleEndian.AppendUint32(m.key(field, 5), math.Float32bits(x))
}

func (m message) nested(field uint64, inner message) message {
	return append(binary.AppendUvarint(m.key(field, 2), uint64(len(inner))), inner...)
}

func (m message) text(field uint64, s string) message {
	return m.nested(field, message(strings.ToValidUTF8(s, "\uFFFD")))
}

func event(at time.Time, step int) message {
	const wallTimeField, stepField = 1, 2
	return make(message, 0, 64).double(wallTimeField, float64(at.UnixMicro())/1e6).whole(stepField, uint64(step))
}

// opening returns a file's first events: its version, and a start at step 0, on which a
// TensorBoard that is running drops what it has read of earlier files.
func opening(at time.Time) []message {
	const versionField, sessionLogField, statusField, start = 3, 7, 1, 1
	return []message{
		event(at, 0).text(versionField, fileVersion),
		event(at, 0).nested(sessionLogField, message{}.whole(statusField, start)),
	}
}

func summary(at time.Time, step int, value message) message {
	const summaryField, valueField = 5, 1
	return event(at, step).nested(summaryField, message{}.nested(valueField, value))
}

const tagField = 1

func scalarValue(tag string, x float32) message {
	const simpleValueField = 2
	return message{}.text(tagField, tag).float(simpleValueField, x)
}

// textValue is indented, as TensorBoard reads Markdown, and so shows it as it is.
func textValue(tag, text string) message {
	const (
		tensorField, typeField, shapeField, stringField, stringType = 8, 1, 2, 8, 7
		metadataField, pluginField, nameField                       = 9, 1, 1
	)
	text = "    " + strings.Join(strings.Fields(text), " ")
	return message{}.text(tagField, tag).
		nested(tensorField, message{}.whole(typeField, stringType).nested(shapeField, nil).text(stringField, text)).
		nested(metadataField, message{}.nested(pluginField, message{}.text(nameField, "text")))
}

// appendRecord frames an event as TFRecord does: its length and its bytes, each with a checksum.
func appendRecord(dst []byte, m message) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(m)))
	dst = binary.LittleEndian.AppendUint32(dst, maskedCRC(dst[len(dst)-8:]))
	return binary.LittleEndian.AppendUint32(append(dst, m...), maskedCRC(m))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func maskedCRC(content []byte) uint32 {
	sum := crc32.Checksum(content, castagnoli)
	return (sum>>15 | sum<<17) + 0xa282ead8
}
