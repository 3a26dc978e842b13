"""Names that are ordinary English words too, or small words inside names."""

_WORDS = """
abbey ace al amber an angel apple april archer arm art ash august autumn bacon bailey baker ball bank banks
barber bass bay beach bean bear bell berry best bill bird bishop black bliss block blossom blue board bob
bold bond book booth bow bright brook brooks brown bud bull burn burns bush butcher butler can cannon carol
carpenter case cash castle chance chase cherry child chip christian church clay clerk cliff close cook cope
coral cross crystal da daisy dale dash dawn day days de dean del den der destiny di do don dot down drew
drum du duke early east eden el english eve even ever fair faith fall farmer fast fern field fields fine
fish fisher flint flood flower ford forest foster fox frank free french friend frost gale gates gene german
glass glen go gold golden good grace grant gray green grey grove guest guy hale hall hand hard hardy harmony
hart hay hazel he head heath heather her hill holder holly home honey honor honour hood hook hope house hunt
hunter iris ivy jack jade jay job joy judge june just justice kay key keys king kit knight la lake lamb
lance land lane large last law le lead lee light lily line link little lo lock long lord love low lucky ma
major man many march mark marks marsh mason max may me meadow melody mercy merry miles miller mills min
moody moon more moss my near new nice nick no noble north ocean oh olive on or page park parks pat patience
pearl penny pepper pierce pike piper plant pool poor poppy porter post potter power powers price prince
quick rain ran ray read reading red reed rice rich ring river rivers rob robin rock rod rose ruby rush sage
sally sand sands savage scarlet see sharp shepherd shore short silver sing sky small smart smith snow so son
song soon south spring star stark steel still stone storm story street strong sue summer summers sun sunny
swift tan tang test than the tin to true turn urban van violet von wade wait walk walker wall ward waters
watt watts way weeks well wells west white wild will willow win winter wise wolf wood woods word worth wren
you young
"""
ORDINARY_WORDS = frozenset(_WORDS.split())
