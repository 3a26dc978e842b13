import { embedded } from "../api.js";
import { offerChoices } from "./choices.js";
import { Editor } from "./editing.js";
import { showEvents } from "./events.js";
import { followHeat } from "./heat.js";
import { byId } from "./page.js";
import { showPaths } from "./paths.js";
import { Plan } from "./plan.js";
import { Replay } from "./state.js";
import { showTables } from "./tables.js";
import { showTimeline } from "./timeline.js";
import { showTransport } from "./transport.js";
import { Videos } from "./videos.js";

const speeds = [...byId("speed").options].map((option) => Number(option.value));
const replay = new Replay(embedded("replay-data"), speeds);
const editor = byId("note") && new Editor(replay);

byId("replay").classList.toggle("without-paths", !replay.hasPaths);
offerChoices(replay);
new Plan(replay);
followHeat(replay);
showPaths(replay);
showTimeline(replay);
showTransport(replay, new Videos(replay));
showEvents(replay, (event) => editor?.actionsFor(event) ?? []);
showTables(replay);
