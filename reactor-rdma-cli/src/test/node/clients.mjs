// Uses node-redis and ioredis with their default settings, and prints what each got back.
import { once } from "node:events";
import Redis from "ioredis";
import { createClient } from "redis";

const host = "127.0.0.1";
const port = Number(process.argv[2]);

async function nodeRedis() {
  const client = await createClient({ socket: { host, port } }).connect();
  const subscriber = await client.duplicate().connect();
  let deliver;
  const message = new Promise((resolve) => (deliver = resolve));
  await subscriber.subscribe("node", deliver);
  const [, count] = await Promise.all([client.set("node", "1"), client.incr("node")]);
  await client.hSet("node:hash", "f", "v");
  await client.publish("node", "hello");
  console.log("node-redis:", String(count), (await client.hGetAll("node:hash")).f, await message);
  await Promise.all([client.close(), subscriber.close()]);
}

async function ioredis() {
  const client = new Redis(port, host);
  const subscriber = client.duplicate();
  const message = once(subscriber, "message");
  await subscriber.subscribe("io");
  const [, [, count]] = await client.pipeline().set("io", "1").incr("io").exec();
  await client.hset("io:hash", "f", "v");
  await client.publish("io", "hello");
  console.log("ioredis:", String(count), (await client.hgetall("io:hash")).f, (await message)[1]);
  await Promise.all([client.quit(), subscriber.quit()]);
}

await nodeRedis();
await ioredis();
