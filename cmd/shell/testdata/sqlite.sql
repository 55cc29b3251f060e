-- For the sqlite3 shell. The child table comes before its parent.
CREATE TABLE [album] (
  title NVARCHAR(160) NOT NULL, artist INTEGER REFERENCES artist (id), price REAL, cover BLOB,
  added DATETIME DEFAULT CURRENT_TIMESTAMP, note
);
CREATE TABLE artist (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE);
CREATE TABLE tag (name TEXT PRIMARY KEY, hidden BOOLEAN DEFAULT 0) WITHOUT ROWID;
INSERT INTO artist VALUES (1, 'O''Neil'), (7, 'gone');
DELETE FROM artist WHERE id = 7;
INSERT INTO album VALUES
  ('Two' || char(10) || 'lines', 1, 9.99, X'00ff', '2024-02-29 10:00:00', 5), ('Ünï', 1, 1e100, X'', NULL, 'five');
INSERT INTO tag VALUES ('a', 1);
CREATE INDEX album_artist ON album (artist DESC);
CREATE VIEW listing AS SELECT title, name, price, hex(cover) AS cover, added FROM album JOIN artist ON artist = id;
ANALYZE;
