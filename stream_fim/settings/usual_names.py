"""The names that shops give their columns and fields: data only, read by `roles`.

Names are written as `roles.plain` leaves them, and in each role the likeliest comes first.
``a|b+c|d`` stands for ac, bc, ad and bd. A name that ends in ``?`` has other meanings too, so it
is taken only where the data bears it out.
"""

_NUMBER = "id|no|nr|num|number|code|ref|key"
_RECEIPT = "receipt|invoice|transaction|trans|txn|order|basket|bill|ticket|cart|sale"
_DATED = f"{_RECEIPT}|purchase|sales"
_PRODUCT = "product|item|lineitem|article|stock|prod"
_STORE = "store|shop|branch|outlet"
_TILL = "till|register|terminal"
_VOID = "void|voided|cancel|canceled|cancelled|cancellation|deleted"
_RETURN = "return|returned|refund|refunded"

ENGLISH = {
    "basket": f"{_RECEIPT}+{_NUMBER} {_RECEIPT} {_RECEIPT}+reference|guid|uuid "
    f"sales|salesorder|purchase|check|cheque|document|doc+{_NUMBER} tid id "
    "guid? uuid? number? no? num? reference? ref? name?",
    "items": "items products skus lineitems lines orderlines articles itemlist productlist "
    "itemspurchased productspurchased itemids productids orderitems saleslines salelines",
    "code": f"sku {_PRODUCT}|sku+sku|{_NUMBER} barcode ean upc gtin plu "
    f"{_PRODUCT}|variant+barcode|ean|upc|gtin|guid|uuid variant+sku|id sellersku asin",
    "item": "product item article",
    "description": f"{_PRODUCT}+name|description|desc|title|detail description name? title?",
    "quantity": f"currentquantity quantity qty {_PRODUCT}|{_DATED}|line+quantity|qty units "
    "quantity|qty|units+sold|ordered|purchased net|sold|ordered+quantity|qty "
    "itemssold netitemssold",
    "price": f"unitprice price priceeach priceperunit {_PRODUCT}+price sellingprice",
    "amount": "line|lineitem|net|gross|sale|sales|item|extended+amount|total|value|price "
    "net|gross+sales itemrevenue rowtotal finalprice amount sales revenue "
    "total+amount|price|sales total subtotal",
    "date": f"date {_DATED}|business|event+date dateof+sale|purchase",
    "time": f"time timestamp datetime {_DATED}+time|timestamp|datetime createdat soldat eventtime "
    "ts eventtimestamp created+time|on|date created datecreated ordered|purchased|placed+at",
    "store": f"{_STORE}+{_NUMBER} {_STORE} {_STORE}+name|location locationid "
    "location+name?|code?|no? location? site+id?|name?|code? site? "
    "restaurant+id?|name? restaurant?",
    "till": f"{_TILL}|pos+{_NUMBER} {_TILL} {_TILL}+name? lane?",
    "customer": f"customer|cust|member|client|user+{_NUMBER} customer member client "
    "household+id|key",
    "revision": "revision version updated|modified+at|time|on|date lastmodified datemodified",
    "attributes": "attributes",
    "line": "line|lineitem|orderline|orderitem|saleline+id|key|no|number id",
    # The rest say whether a record is a sale. A ticket's type can be single or return.
    "type": "type status state transaction|trans|txn|sale|sales|record|document+type|status "
    "receipt|invoice|order|line+type",
    "event": "event event+name|type action",
    "receipt_status": "receipt|invoice|order|bill|check+status|state",
    "payment_status": "financial|payment+status",
    "line_status": "line|lineitem|item+status|state",
    "void": f"{_VOID} is+{_VOID} {_VOID}+flag void|voided|deleted+at|on|date",
    "cancelled_at": "cancel|canceled|cancelled|cancellation+at|on|date",
    "refund": f"{_RETURN} is+{_RETURN} {_RETURN}+flag",
}

IN_A_LINE = {
    "code": "id code",
    "description": "name title displayname",
    "line_status": "status state",
}
"""Within a message's line these can only be about the line. In a table they can mean anything."""

# Shopify's headers and the rest of Square's are all among the English ones.
VENDORS = {
    "Square": {
        "code": "catalogobjectid",
        "price": "basepricemoneyamount",
        "amount": "grosssalesmoneyamount",
    },
    "DSFinV-K": {"code": "artnr"},
    "WooCommerce": {"price": "itemcost", "time": "datecreatedgmt"},
    "Toast": {
        "items": "selections",
        "code": "menuitemid masterid",
        "description": "menuitem menuitemname displayname?",
        "time": "openeddate",
        "line": "itemselectionid",
    },
    "Odoo": {
        "basket": "posreference",
        "items": "orderline invoicelines",
        "code": "internalreference productinternalreference defaultcode",
        "description": "fullproductname productvariant",
        "quantity": "productuomqty",
        "price": "priceunit",
        "amount": "pricesubtotal",
        "date": "dateorder",
        "store": "pointofsale?",
        "customer": "partnerid",
    },
}

# Each language's names are made from its words as `COMPOUNDS` says, in either order.
COMPOUNDS = {
    "basket": ("receipt+number", "receipt"),
    "code": ("product+number",),
    "item": ("product",),
    "description": ("product+name", "description"),
    "items": ("products",),
    "quantity": ("quantity", "quantity+product"),
    "price": ("price",),
    "amount": ("amount",),
    "date": ("date", "date+receipt"),
    "time": ("time", "date+time", "time+receipt"),
    "store": ("store+number", "store", "store+name"),
    "till": ("till+number", "till"),
    "customer": ("customer+number", "customer"),
    "type": ("type", "type+receipt"),
    "void": ("void",),
    "refund": ("refund",),
}
LANGUAGES = {
    "German": {
        "links": "s",
        "number": "nr nummer id code",
        "name": "name bezeichnung beschreibung text",
        "receipt": "bon kassenbon beleg rechnung bestellung bestell auftrag transaktion quittung "
        "vorgang verkauf",
        "product": "artikel produkt ware",
        "products": "produkte waren positionen",
        "description": "bezeichnung beschreibung",
        "quantity": "menge anzahl stuck stueck stuckzahl stk",
        "price": "einzelpreis stuckpreis preis",
        "amount": "gesamtpreis umsatz betrag summe gesamt",
        "date": "datum",
        "time": "uhrzeit zeit zeitstempel",
        "store": "filiale filial markt laden geschaft standort",
        "till": "kasse kassen",
        "customer": "kunde kunden",
        "type": "typ art status",
        "void": "storno storniert",
        "refund": "retoure ruckgabe",
    },
    "French": {
        "links": "de du d del dela",
        "number": "numero no num n id code ref reference",
        "name": "nom libelle designation",
        "receipt": "ticket commande facture recu vente transaction",
        "product": "produit article",
        "products": "produits lignes",
        "description": "designation libelle",
        "quantity": "quantite qte",
        "price": "prixunitaire prixunitairettc prixunitaireht prix",
        "amount": "montant montantttc montantht totalttc totalht",
        "date": "date",
        "time": "heure horodatage",
        "store": "magasin boutique pointdevente",
        "till": "caisse",
        "customer": "client",
        "type": "type statut etat",
        "void": "annule annulee",
        "refund": "retour rembourse",
    },
    "Spanish": {
        "links": "de del dela",
        "number": "numero no num nro n id codigo cod referencia",
        "name": "nombre descripcion",
        "receipt": "ticket factura pedido recibo boleta folio orden transaccion venta",
        "product": "producto articulo",
        "products": "productos articulos lineas",
        "description": "descripcion",
        "quantity": "cantidad unidades cant uds",
        "price": "preciounitario precio",
        "amount": "importe monto",
        "date": "fecha",
        "time": "hora",
        "store": "tienda sucursal",
        "till": "caja",
        "customer": "cliente",
        "type": "tipo estado",
        "void": "anulado anulada cancelado",
        "refund": "devolucion",
    },
    "Portuguese": {
        "links": "de do da",
        "number": "numero no num n id codigo cod",
        "name": "nome descricao",
        "receipt": "pedido cupom fatura recibo nota notafiscal encomenda talao transacao venda",
        "product": "produto artigo",
        "products": "produtos artigos itens",
        "description": "descricao",
        "quantity": "quantidade qtd qtde",
        "price": "precounitario valorunitario preco",
        "amount": "valortotal valor",
        "date": "data",
        "time": "hora horario",
        "store": "loja filial",
        "till": "caixa",
        "customer": "cliente",
        "type": "tipo estado situacao",
        "void": "cancelado cancelada",
        "refund": "devolucao estorno",
    },
    "Italian": {
        "links": "di del dell dello della",
        "number": "numero no num nr n id codice cod",
        "name": "nome descrizione",
        "receipt": "scontrino ordine fattura ricevuta documento transazione vendita",
        "product": "prodotto articolo",
        "products": "prodotti articoli righe",
        "description": "descrizione",
        "quantity": "quantita qta pezzi",
        "price": "prezzounitario prezzo",
        "amount": "importo totale",
        "date": "data",
        "time": "ora orario",
        "store": "negozio puntovendita filiale",
        "till": "cassa",
        "customer": "cliente",
        "type": "tipo stato",
        "void": "annullato",
        "refund": "reso",
    },
    "Dutch": {
        "links": "s",
        "number": "nr nummer id code",
        "name": "naam omschrijving",
        "receipt": "bon kassabon factuur bestelling bestel order transactie verkoop",
        "product": "artikel product",
        "products": "artikelen producten regels",
        "description": "omschrijving",
        "quantity": "aantal hoeveelheid stuks",
        "price": "stukprijs stuksprijs prijs",
        "amount": "bedrag omzet totaal",
        "date": "datum",
        "time": "tijd tijdstip",
        "store": "winkel filiaal vestiging",
        "till": "kassa",
        "customer": "klant",
        "type": "soort type status",
        "void": "geannuleerd",
        "refund": "retour",
    },
}

WRAPPERS = (
    f"{_DATED}|ecommerce|data|payload|body|meta|header|properties|detail|object|check"
    "|elements|edges|nodes|node"
)
"""Objects and header prefixes that add nothing to the names of the fields within them."""
