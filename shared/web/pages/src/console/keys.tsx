// The view of scoped keys, which only the main key has.

import { useState } from "preact/hooks";

import {
  Act, Card, Copyable, Empty, Field, Form, Note, Panel, Row, type Schemas, Title, VERBATIM, type Values, api, dotted,
  error, everyPage, useForm, useLive, useStatus, words,
} from "./kit/index.ts";

/** The scopes and what each allows, under the list that narrows them. */
const SCOPES = {
  groups: {
    "counters:count": "Count visits, and read live counts.",
    "counters:read": "Read everything about counters.",
    "counters:manage": "Both, and set bases and delete.",
  },
  polls: {
    "polls:vote": "Read a poll, and cast, confirm or release any voter's ballot.",
    "polls:read": "Read polls, ballots and attempts, but no codes.",
    "polls:manage": "Everything about polls.",
  },
};
type Reach = keyof typeof SCOPES;

export function KeysView() {
  const [secrets, setSecrets] = useState<Schemas["CreatedKey"][]>([]);
  const live = useLive(async (signal) => {
    const pages = await everyPage((cursor) => api("GET /v1/keys", { cursor, signal }));
    return pages.flatMap((page) => page.keys);
  }, { pace: "costly" });

  function row({ id, name, scopes, created_at: createdAt, ...lists }: Schemas["ScopedKey"]) {
    const reach = (list: Reach, label: string) => scopes.some((scope) => scope in SCOPES[list]) &&
      `${label}: ${lists[list].includes("*") ? "all" : lists[list].join(", ") || "none"}`;
    const heading = <>
      <strong dir="auto">{name}</strong> <code class="quiet">{id}</code>{" "}
      <span class="line pills">{scopes.map((scope) => <><span class="pill">{scope}</span> </>)}</span>
    </>;
    const revoke = async (signal: AbortSignal) => {
      await api("DELETE /v1/keys/{id}", { id, signal });
      setSecrets((shown) => shown.filter((secret) => secret.id !== id));
    };
    const details = dotted(reach("groups", "Groups"), reach("polls", "Polls"), `Made ${words.moment(createdAt)}`);
    return <Row key={id} name={heading} details={details}>
      <Act class="slim danger" label="Revoke" subject={name} request={revoke} done={`Revoked “${name}”.`}
        effect="Whatever uses this key is refused within a minute. This cannot be undone." />
    </Row>;
  }

  return <>
    <Title>Keys</Title>
    <div class="columns">
      <div class="stack">
        {secrets.length > 0 && <section id="secret" class="card stack">
          {secrets.map(({ id, name, key }) => <Copyable key={id} name={`The key “${name}”`} text={key} focus />)}
          <Note tone="warn">Copy it before you leave. Only its hash is stored, so it is never shown again.</Note>
        </section>}
        <Card id="keys" title="Scoped keys">
          <Panel live={live}>{(keys) => (keys.length
            ? <ol class="rows">{keys.map(row)}</ol>
            : <Empty title="No scoped keys">Give each backend or team a key that can do only what it needs.</Empty>)}
          </Panel>
        </Card>
      </div>
      <Card id="new-key" title="New key"><KeyForm onMade={(made) => setSecrets((shown) => [...shown, made])} /></Card>
    </div>
  </>;
}

const ticked = (values: Values, ...reaches: Reach[]) => reaches.flatMap((reach) => Object.keys(SCOPES[reach]))
  .filter((scope) => values[scope]) as Schemas["KeyRequest"]["scopes"];

function KeyForm({ onMade }: { onMade: (key: Schemas["CreatedKey"]) => void }) {
  const form = useForm({ draft: "draft-key" });
  const { values } = form;

  /** A key reaches everything only where that was chosen, and nothing where it has no scope. */
  function patterns(reach: Reach) {
    if (!ticked(values, reach).length) return [];
    return values[`all-${reach}`] ? ["*"] : (values[reach].match(/[^\s,;]+/g) ?? []);
  }

  async function send() {
    const scopes = ticked(values, "groups", "polls");
    if (!scopes.length) return error("scopes", "Choose at least one scope.");
    const body = { name: values.name.trim(), scopes, groups: patterns("groups"), polls: patterns("polls") };
    // A repeat could not bring back the secret of a key whose reply was lost.
    const doubt = "Revoke the key if it appears in the list: it may have been made";
    onMade(await form.write(doubt, (signal) => api("POST /v1/keys", { body, signal }), { once: true }));
    return form.clear();
  }

  const scopes = (reach: Reach, legend: string) => <fieldset class="scopes">
    <legend>{legend}</legend>
    {Object.entries(SCOPES[reach]).map(([name, help]) =>
      <Field type="checkbox" name={name} label={name} help={help} />)}
    {ticked(values, reach).length > 0 && <div class="scopes reach">
      {!values[`all-${reach}`] && <Field name={reach} label={`Only these ${reach}`}
        help="Ids or prefixes: blog, shop-*" required {...VERBATIM} />}
      <Field type="checkbox" name={`all-${reach}`} label={`All ${reach}, also later ones`} />
    </div>}
  </fieldset>;
  return <Form id="create-key" form={form} send={send} submit="Create key">
    <Field name="name" label="Name" placeholder="shop-backend" required {...VERBATIM} />
    {useStatus().counters && scopes("groups", "Counters")}
    {scopes("polls", "Polls")}
  </Form>;
}
