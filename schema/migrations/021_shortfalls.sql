-- What the bot had to do without at its latest try, such as labels, and why: a JSON object by topic.
ALTER TABLE trackers ADD COLUMN shortfalls TEXT NOT NULL DEFAULT '{}';
