import { CircleHelp, Code } from "lucide-react";
import { type MouseEvent, useState } from "react";
import { send, useEditor, useHeld } from "../connection";
import type { Command, Field, ParmEdit } from "../protocol";
import { classes, Menu, Pane, Select, TextBox, Tool } from "../widgets";
import { Numbers } from "./numbers";
import { Ramp } from "./ramp";

/** Makes the command for an edit of one field. */
export type Edit = (edit: ParmEdit) => Command;

function Toggle({ field, edit }: { field: Field & { kind: "toggle" }; edit: Edit }) {
  const [isOn, hold] = useHeld(field.isOn);
  return (
    <input
      type="checkbox"
      aria-label={field.name}
      checked={isOn}
      onChange={() => hold(!isOn, edit({ value: !isOn }))}
    />
  );
}

function Text({ field, edit }: { field: Field & { text: string }; edit: Edit }) {
  const [text, hold] = useHeld(field.text);
  const set = (value: string) => hold(value, edit({ value }));
  if (field.kind === "menu") return <Select label={field.name} value={text} options={field.menu} onChange={set} />;
  if (field.kind !== "code") return <TextBox label={field.name} value={text} onEnter={set} />;
  function show() {
    useEditor.setState({ code: field.name });
    send({ do: "pane", name: "code" });
  }
  return (
    <button type="button" className="snippet" title="Edit it in the code pane" onClick={show}>
      <Code size={13} /> <span>{text.trim().split("\n")[0] || "empty"}</span>
    </button>
  );
}

function actionsOf(field: Field): [string, ParmEdit][] {
  const actions: [string, ParmEdit][] = [];
  if ("cells" in field && field.interpolations.length) {
    const here = field.cells.find(({ key }) => key === "here");
    actions.push([here ? "Remove the key" : "Set a key", { action: "key" }]);
    for (const value of here?.interpolation ? field.interpolations : []) {
      actions.push([
        `${value === here?.interpolation ? "✓ " : ""}From this key: ${value}`,
        { action: "interpolate", value },
      ]);
    }
    if (field.cells.some(({ key, expression }) => key || expression))
      actions.push(["Keep only this value", { action: "freeze" }]);
  }
  return [...actions, [field.group === "spare" ? "Delete the parm" : "Revert to the default", { action: "revert" }]];
}

function Row({ field, edit }: { field: Field; edit: Edit }) {
  const [menu, setMenu] = useState<{ x: number; y: number } | null>(null);
  function click(event: MouseEvent) {
    const action = event.altKey && !event.button ? "key" : event.ctrlKey && event.button === 1 ? "revert" : null;
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    send(edit({ action }));
  }
  function openMenu(event: MouseEvent) {
    event.preventDefault();
    setMenu({ x: event.clientX, y: event.clientY });
  }
  const title = [field.name, field.help, field.lock].filter(Boolean).join("\n");
  const label = (
    <span className={classes("label", field.isChanged && "changed")} title={title}>
      {field.label}
    </span>
  );
  return (
    <fieldset
      className={classes("row", field.isIdle && "idle")}
      data-parm={field.name}
      disabled={Boolean(field.lock)}
      onPointerDownCapture={click}
      onMouseDown={(event) => event.button === 1 && event.preventDefault()} // which would scroll, or paste
      onMouseUp={(event) => event.button === 1 && event.preventDefault()}
      onContextMenu={openMenu}
    >
      {"cells" in field ? <Numbers field={field} edit={edit} label={label} /> : label}
      {field.kind === "toggle" && <Toggle field={field} edit={edit} />}
      {field.kind === "ramp" && <Ramp field={field} edit={edit} />}
      {"text" in field && <Text field={field} edit={edit} />}
      {menu && (
        <Menu
          at={menu}
          items={actionsOf(field).map(([name, action]) => [name, () => send(edit(action))])}
          onClose={() => setMenu(null)}
        />
      )}
    </fieldset>
  );
}

export function ParmsPane() {
  const { network, node, path, label, type, help, fields } = useEditor((state) => state.parms);
  const problems = useEditor((state) => state.problems).filter((each) => path && each.node === path);
  const [filter, setFilter] = useState("");
  const [isExplained, setExplained] = useState(false);
  const fits = ({ name, label }: Field) => `${name} ${label}`.toLowerCase().includes(filter.toLowerCase());
  const rows = (group: Field["group"]) =>
    fields
      .filter((field) => field.group === group && fits(field))
      .map((field) => (
        <Row
          key={field.name}
          field={field}
          edit={(edit) => ({ do: "parm", network, node, name: field.name, ...edit })}
        />
      ));
  const [spare, more] = [rows("spare"), rows("more")];
  const bar = (
    <>
      <h2 title={type}>{label}</h2>
      {node && (
        <TextBox
          key={path}
          className="name"
          label="Name"
          value={path.split("/").pop() ?? ""}
          onEnter={(name) => send({ do: "rename", network, node, name })}
        />
      )}
      {!node && <span className="gap" />}
      <input type="search" placeholder="Find" value={filter} onChange={({ target }) => setFilter(target.value)} />
      <Tool icon={CircleHelp} title="All of the help" isOn={isExplained} onClick={() => setExplained(!isExplained)} />
    </>
  );
  return (
    <Pane name="Parameters" bar={bar}>
      <div key={path} className="parms">
        {help && (
          <p className={classes("help", !isExplained && "short")}>
            {help.replaceAll("`", "").replace(/(?<!\n)\n(?!\n)/g, " ")}
          </p>
        )}
        {spare.length > 0 && <div className="spare">{spare}</div>}
        {rows("main")}
        {more.length > 0 && (
          <details open={Boolean(filter) || undefined}>
            <summary>{more.length} more</summary>
            {more}
          </details>
        )}
      </div>
      {problems.length > 0 && (
        <div className="messages">
          {problems.map(({ text, severity, line }) => (
            <p key={text + line} className={`message ${severity}`}>
              {line ? `Line ${line}: ${text}` : text}
            </p>
          ))}
        </div>
      )}
    </Pane>
  );
}
