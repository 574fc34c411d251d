CREATE TABLE orders (
  id bigint PRIMARY KEY,
  state text NOT NULL DEFAULT 'cart',
  net_cents integer NOT NULL,
  tax_cents integer,
  invoice text,
  created_at timestamptz NOT NULL DEFAULT now()
);

INSERT INTO orders (id, net_cents) SELECT n, n * 100 FROM generate_series(1, 250) AS n;
