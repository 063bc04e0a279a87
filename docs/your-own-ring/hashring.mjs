// npm's hashring as a placement program: node hashring.mjs NODES [COPIES]
import { readFileSync } from 'node:fs'
import { argv, stdin, stdout } from 'node:process'
import { createInterface } from 'node:readline'
import HashRing from 'hashring'

/**
 * Reads a file of name<TAB>weight lines.
 * @param {string} path
 * @returns {Record<string, { weight: number }>}
 */
function readNodes(path) {
  const rows = readFileSync(path, 'utf8').trimEnd().split('\n').map(line => line.split('\t'))
  return Object.fromEntries(rows.map(([name, weight]) => [name, { weight: Number(weight) }]))
}

const ring = new HashRing(readNodes(argv[2]))
const replicaCount = Number(argv[3] ?? 1)

for await (const key of createInterface({ input: stdin })) {
  const owners = replicaCount > 1 ? ring.range(key, replicaCount) : [ring.get(key)]
  stdout.write([key, ...owners].join('\t') + '\n')
}
