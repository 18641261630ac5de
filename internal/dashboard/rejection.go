package dashboard

func (d *dashboard) rejections(r *request) error {
	list, err := d.Events.Rejections(r.Context(), r.Who, r.page())
	if err != nil {
		return err
	}
	return show(r, "rejections", list)
}

func (d *dashboard) retryRejection(r *request) error {
	_, err := d.Events.RetryRejection(r.Context(), r.Who, r.form.Get("id"))
	return r.finish(err, "/rejections", "published")
}

func (d *dashboard) deleteRejection(r *request) error {
	return r.finish(d.Events.DeleteRejection(r.Context(), r.Who, r.form.Get("id")), "/rejections", "forgotten")
}
