package delivery

// wait puts a lane on a list. If it is one that answers, the cause may be lanes
// that used to answer and now hang, so their requests are looked for soon.
func (d *dispatcher) wait(l *lane, g grade, list *waitlist) {
	list.push(l)
	if g == answering && !d.demoting {
		d.demoting = true
		d.clock.AfterFunc(patience/4, d.demote)
	}
}

// demote moves the requests of lanes that have gone silent to the other pool, as far as it has room.
func (d *dispatcher) demote() {
	d.mu.Lock()
	defer d.unlock()
	d.demoting = false
	now := d.clock.Now()
	for _, l := range d.lanes {
		if l.sending == 0 && l.filtering == nil || l.grade(now, false) == answering {
			continue
		}
		if l.filtering != nil && l.filtering.task.awaitsFilter {
			t := l.filtering.task
			d.move(l, &t.heldAs, memory, t.size())
		}
		for _, t := range l.held {
			if !t.sentAt.IsZero() {
				d.move(l, &t.sentAs, sockets, 1)
				d.move(l, &t.heldAs, memory, t.size())
			}
		}
		d.relieved = append(d.relieved, l.share)
	}
	// Silent lanes shed what they hold, and those that still wait ask for another look.
	for _, l := range d.lanes {
		d.pump(l, now)
	}
}

func (d *dispatcher) move(l *lane, from *grade, r resource, n int) {
	if *from == answering && d.budget.free(untried, r) > 0 {
		d.budget.take(l, answering, r, -n)
		d.budget.take(l, hanging, r, n)
		*from = hanging
	}
}
