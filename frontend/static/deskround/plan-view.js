import { embedded } from "./api.js";
import { Surface } from "./surface.js";

const room = embedded("plan-data");
const plan = new Surface(document.getElementById("plan"), room);
for (const seat of room.seats) plan.mark(seat, { style: seat.style });
