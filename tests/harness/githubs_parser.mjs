// Puts files through GitHub's own parser, and conditions through its evaluator. JSON comes on stdin and goes to stdout.
// The one argument is the folder that holds the npm packages.
import { readFileSync } from "node:fs";
import { register } from "node:module";
import { pathToFileURL } from "node:url";

// The parser is built for a bundler, and imports its schemas without saying that they are JSON.
const hook = `export const load = (url, context, next) =>
  next(url, url.endsWith(".json") ? { ...context, importAttributes: { type: "json" } } : context);`;
register(`data:text/javascript,${encodeURIComponent(hook)}`);

const from = (path) => import(pathToFileURL(`${process.argv[2]}/${path}`));
const { parseWorkflow, convertWorkflowTemplate, NoOperationTraceWriter } = await from("workflow-parser/dist/index.js");
const { parseAction, convertActionTemplate } = await from("workflow-parser/dist/actions/index.js");
const { Evaluator, Lexer, Parser, data } = await from("expressions/dist/index.js");
const { truthy } = await from("expressions/dist/result.js");

async function errorsOf([name, content]) {
  const [parse, convert] =
    name === "action.yml" ? [parseAction, convertActionTemplate] : [parseWorkflow, convertWorkflowTemplate];
  const { context, value } = parse({ name, content }, new NoOperationTraceWriter());
  if (value) await convert(context, value);
  return [name, context.errors.getErrors().map((error) => error.rawMessage)];
}

function evaluate([expression, contexts]) {
  const always = { name: "always", minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(true) };
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), [always]).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);
  const result = new Evaluator(tree, values, new Map([["always", always]])).evaluate();
  return { holds: truthy(result), text: result.coerceString() };
}

const { files = {}, expressions = [] } = JSON.parse(readFileSync(0, "utf8"));
const errors = Object.fromEntries(await Promise.all(Object.entries(files).map(errorsOf)));
console.log(JSON.stringify({ errors, values: expressions.map(evaluate) }));
