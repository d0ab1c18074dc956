package knowledge

import (
	"encoding/binary"
	"math"
)

// vector has the length 1, or is all zeros. So the dot product of two is their cosine.
type vector []float32

func unit(raw []float32) vector {
	var sum float64
	for _, x := range raw {
		sum += float64(x) * float64(x)
	}
	v, length := make(vector, len(raw)), math.Sqrt(sum)
	for i := 0; i < len(raw) && length > 0; i++ {
		v[i] = float32(float64(raw[i]) / length)
	}
	return v
}

// dot needs vectors of one length. It keeps four sums, so that each addition need not wait for the last.
func (v vector) dot(w vector) float32 {
	var a, b, c, d float32
	for ; len(v) >= 4 && len(w) >= 4; v, w = v[4:], w[4:] {
		a += v[0] * w[0]
		b += v[1] * w[1]
		c += v[2] * w[2]
		d += v[3] * w[3]
	}
	for i := range v {
		a += v[i] * w[i]
	}
	return a + b + c + d
}

func (v vector) encode() []byte {
	data := make([]byte, 0, 4*len(v))
	for _, x := range v {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	return data
}

func decodeVector(data []byte) vector {
	v := make(vector, len(data)/4)
	for i := range v {
		v[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return v
}
