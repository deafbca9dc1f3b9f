package compress

// A Gradient writes that of the next minibatch's mean loss, at some weights, to dst.
type Gradient func(weights, dst []float32) error

// Tune takes the given number of Adam steps on loss + price·(the code's length in nats), and returns the final
// message. The price is lowered while the second term would exceed mostPenalty.
//
// In the first phase the network runs on rounded weights, and their gradients update the real-valued weights (the
// straight-through estimator) and the grids' step sizes. In the second, weights that round to 0 are pruned. The rest
// are gradually fixed to the grid, nearest first, while those that are still free adapt.
func (d *Draft) Tune(steps int, price float64, gradient Gradient) (Message, error) {
	d.setSteps(firstCoarseness)
	tensors, size := make([]tunedTensor, len(d.tensors)), 0
	for i, t := range d.tensors {
		tensors[i] = tunedTensor{draftTensor: t, offset: size}
		for _, g := range t.grids {
			tensors[i].tuners = append(tensors[i].tuners, newTuner(g))
		}
		size += t.size()
	}
	weights, slopes := make([]float32, size), make([]float32, size)
	for done := range steps {
		progress := float64(done) / float64(steps)
		for _, t := range tensors {
			t.forward(progress, weights[t.offset:][:t.size()])
		}
		if err := gradient(weights, slopes); err != nil {
			return Message{}, err
		}
		nats := 0.0
		for _, t := range tensors {
			t.backward(slopes[t.offset:][:t.size()])
			for _, u := range t.tuners {
				nats += u.fitCosts()
			}
		}
		for _, t := range tensors {
			for _, u := range t.tuners {
				u.update(done+1, progress, min(price*min(1, progress/fullPriceFrom), mostPenalty/nats))
			}
		}
	}
	return d.message(), nil
}

type tunedTensor struct {
	draftTensor
	tuners []*tuner // one for each factor
	offset int
}

// forward writes the weights that the network is to run on.
func (t tunedTensor) forward(progress float64, dst []float32) {
	for _, u := range t.tuners {
		u.show(progress)
	}
	shown := t.tuners[0].shown
	if t.rank > 0 {
		shown = make([]float64, len(dst))
		multiply(shown, t.tuners[0].shown, t.tuners[1].shown, t.rank)
	}
	for i, x := range shown {
		dst[i] = float32(x)
	}
}

// backward hands the gradient G by the weights to the factors: G·Rᵀ to L, and Lᵀ·G to R.
func (t tunedTensor) backward(slopes []float32) {
	if t.rank == 0 {
		for i, g := range slopes {
			t.tuners[0].slopes[i] = float64(g)
		}
		return
	}
	left := t.tuners[0]
	right := t.tuners[1]
	columns := t.columns()
	clear(right.slopes)
	for at, a := range left.shown {
		first, sum := at%t.rank*columns, 0.0
		for j, g := range slopes[at/t.rank*columns:][:columns] {
			sum += float64(g) * right.shown[first+j]
			right.slopes[first+j] += float64(g) * a
		}
		left.slopes[at] = sum
	}
}
