// Starts leaklint-lsp. All that the editor shows comes from that server.

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const PROGRAM = process.platform === "win32" ? "leaklint-lsp.exe" : "leaklint-lsp";
const DOCUMENTS = [
  { language: "python", scheme: "file" },
  { language: "python", scheme: "untitled" },
  { language: "python", notebook: "*" },
];
const ADVICE =
  'In a clone of leaklint, run pip install ".[lsp]" with the selected Python environment, or set leaklint.serverPath.';

let client;
let restarting = Promise.resolve();

async function activate(context) {
  const outputChannel = vscode.window.createOutputChannel("leaklint", { log: true });
  const environments = await pythonEnvironments();
  // One restart at a time, so that no two servers run.
  const restart = () =>
    (restarting = restarting.then(() => start(environments, outputChannel)).catch(offerHelp));
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("leaklint.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("leaklint") && restart()),
  );
  environments?.onDidChangeActiveEnvironmentPath(restart, undefined, context.subscriptions);
  await restart();
}

async function deactivate() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.stop();
}

async function pythonEnvironments() {
  const python = await vscode.extensions.getExtension("ms-python.python")?.activate();
  return python?.environments;
}

async function start(environments, outputChannel) {
  await deactivate();
  const command = await findServer(environments);
  await tryOut(command);
  outputChannel.info(`Starting ${command}`);
  client = new LanguageClient("leaklint", "leaklint", { command }, { documentSelector: DOCUMENTS, outputChannel });
  await client.start();
}

async function findServer(environments) {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const configured = vscode.workspace.getConfiguration("leaklint").get("serverPath");
  if (configured) return path.resolve(folder?.fsPath ?? "", configured);
  const selected = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
  const python = selected?.executable.uri?.fsPath;
  // On Windows, conda keeps its programs in a folder below the interpreter's.
  const candidates = python ? ["", "Scripts"].map((below) => path.join(path.dirname(python), below, PROGRAM)) : [];
  return candidates.find((candidate) => fs.existsSync(candidate)) ?? PROGRAM;
}

// A server whose input is closed ends at once. One that cannot run says why, which the client would not show.
function tryOut(command) {
  return new Promise((resolve, reject) => {
    const server = execFile(command, (error, _output, complaint) => {
      if (!error) return resolve();
      const cause = error.code === "ENOENT" ? "was not found" : `failed (${complaint.trim().split("\n").pop() || error.code})`;
      reject(new Error(`${command} ${cause}`));
    });
    server.stdin?.end();
  });
}

// The choice is not waited for, since the message may stay open while the server restarts.
function offerHelp(error) {
  const actions = {
    "Try again": ["leaklint.restart"],
    "Open settings": ["workbench.action.openSettings", "leaklint.serverPath"],
  };
  vscode.window
    .showErrorMessage(`${error.message}. ${ADVICE}`, ...Object.keys(actions))
    .then((choice) => choice && vscode.commands.executeCommand(...actions[choice]));
}

module.exports = { activate, deactivate };
