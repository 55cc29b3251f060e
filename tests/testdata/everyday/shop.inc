# A small shop, whose data is invented. The expected values of the files beside this are DuckDB's.

# Schema and data.
statement ok
CREATE TABLE customers (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, email VARCHAR UNIQUE, country VARCHAR,
  joined DATE NOT NULL, vip BOOLEAN NOT NULL DEFAULT false, referrer INTEGER, prefs JSON)

statement ok
CREATE TABLE categories (id INTEGER PRIMARY KEY, label VARCHAR NOT NULL UNIQUE, parent INTEGER)

statement ok
CREATE TABLE products (
  sku VARCHAR PRIMARY KEY, title VARCHAR NOT NULL, category INTEGER REFERENCES categories (id),
  price DECIMAL(10,2) NOT NULL CHECK (price >= 0), weight DOUBLE, stock INTEGER NOT NULL DEFAULT 0 CHECK (stock >= 0))

statement ok
CREATE TABLE orders (
  id BIGINT PRIMARY KEY, customer INTEGER REFERENCES customers (id), placed TIMESTAMP NOT NULL, shipped TIMESTAMP,
  status VARCHAR NOT NULL DEFAULT 'new' CHECK (status IN ('new', 'paid', 'sent', 'void')),
  channel VARCHAR, coupon VARCHAR, CHECK (shipped >= placed))

statement ok
CREATE TABLE items (
  order_id BIGINT NOT NULL, sku VARCHAR NOT NULL, qty INTEGER NOT NULL CHECK (qty > 0), unit DECIMAL(10,2) NOT NULL,
  PRIMARY KEY (order_id, sku), FOREIGN KEY (order_id) REFERENCES orders (id), FOREIGN KEY (sku) REFERENCES products (sku))

statement ok
CREATE TABLE rates (since DATE PRIMARY KEY, vat DECIMAL(4,3) NOT NULL)

statement ok
CREATE TABLE refunds (order_id BIGINT, amount DECIMAL(10,2))

statement ok
INSERT INTO customers VALUES
  (1, 'Ada Marsh', 'ada@example.com', 'GB', '2022-01-31', true, NULL, '{"lang":"en","news":true,"sizes":[38,40],"ship":{"city":"Leeds","floor":2}}'),
  (2, 'Björn Åkesson', 'bjorn@example.org', 'SE', '2022-06-15', false, 1, '{"lang":"sv","news":false,"sizes":[]}'),
  (3, 'Chloé O''Neil', 'Chloe.ONeil@Example.com', 'FR', '2023-02-28', true, 1, '{"lang":"fr","news":null,"ship":{"city":"Nîmes"}}'),
  (4, '田中 花子', 'hanako@example.net', 'JP', '2023-07-01', false, 3, '{"lang":"ja","news":true,"sizes":[36]}'),
  (5, 'Emeka Obi', NULL, 'GB', '2023-12-31', false, 4, NULL),
  (6, 'Fern Ito', NULL, NULL, '2024-01-01', false, NULL, '{}'),
  (7, 'gus lind', 'gus+shop@example.org', 'SE', '2024-02-29', false, 2, '{"lang":"sv","news":true}')

statement ok
INSERT INTO categories VALUES
  (1, 'All', NULL), (2, 'Kitchen', 1), (3, 'Garden', 1),
  (4, 'Knives', 2), (5, 'Tea', 2),
  (6, 'Green tea', 5), (7, 'Seeds', 3)

statement ok
INSERT INTO products VALUES
  ('KN-100', 'Chef knife 20cm', 4, 54.90, 0.31, 12),
  ('KN-220', 'Bread knife', 4, 31.50, 0.24, 0),
  ('TE-001', 'Sencha 100% leaf', 6, 8.95, 0.1, 140),
  ('TE-002', 'Crème brûlée tea', 5, 6.10, 0.12, 55),
  ('GA-310', 'Watering can 5L', 3, 19.99, 0.82, 7),
  ('GA-311', 'Hose_clip (4 pack)', 3, 0.10, NULL, 900),
  ('KI-050', 'Cast iron pan', 2, 31.50, 2.6, 3),
  ('XX-999', 'Gift card', NULL, 25.00, NULL, 0)

statement ok
INSERT INTO orders VALUES
  (101, 1, '2023-12-30 09:15:00', '2024-01-02 14:00:00', 'sent', 'web', NULL),
  (102, 2, '2023-12-31 23:59:59', '2024-01-03 08:30:00', 'sent', 'app', 'WINTER10'),
  (103, 1, '2024-01-01 00:00:00', '2024-01-02 14:05:00', 'sent', 'web', NULL),
  (104, 3, '2024-01-15 12:30:45', NULL, 'void', 'web', ''),
  (105, NULL, '2024-01-31 18:05:00', '2024-01-31 18:05:00', 'sent', 'store', NULL),
  (106, 4, '2024-02-10 07:45:10.25', '2024-02-19 11:00:00', 'sent', 'app', 'WINTER10'),
  (107, 1, '2024-02-28 22:10:00', '2024-03-01 06:20:00', 'sent', 'app', 'VIP'),
  (108, 3, '2024-02-29 10:00:00', NULL, 'paid', 'web', 'VIP'),
  (109, 5, '2024-02-29 16:40:00', NULL, 'paid', NULL, NULL),
  (110, 2, '2024-03-03 13:13:13', '2024-03-04 09:00:00', 'sent', 'web', NULL),
  (111, 1, '2024-03-04 08:00:00', NULL, 'paid', 'web', 'SPRING5'),
  (112, 4, '2024-03-31 20:20:00', NULL, 'new', 'app', NULL)

statement ok
INSERT INTO items VALUES
  (101, 'KN-100', 1, 54.90), (101, 'TE-001', 2, 8.95),
  (102, 'TE-001', 5, 8.05), (102, 'TE-002', 1, 5.49),
  (103, 'GA-311', 3, 0.10),
  (104, 'KI-050', 1, 31.50),
  (105, 'GA-310', 2, 19.99), (105, 'GA-311', 10, 0.10),
  (106, 'KN-220', 1, 28.35), (106, 'KN-100', 1, 49.41), (106, 'TE-001', 4, 8.05),
  (107, 'KI-050', 2, 29.00),
  (108, 'TE-002', 6, 6.10), (108, 'TE-001', 1, 8.95),
  (109, 'GA-310', 1, 19.99),
  (110, 'KN-220', 2, 31.50), (110, 'GA-311', 7, 0.10),
  (111, 'TE-001', 3, 8.50)

statement ok
INSERT INTO rates VALUES
  ('2024-01-01', 0.200),
  ('2024-02-29', 0.175),
  ('2024-03-15', 0.210)

statement ok
CREATE VIEW totals AS
  SELECT o.id, o.customer, o.placed, o.status, o.channel, sum(i.qty * i.unit) AS total, sum(i.qty) AS units
  FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.id, o.customer, o.placed, o.status, o.channel
